"""Figures of change over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from numpy.typing import NDArray

from sktopic.inspection.analysis import as_either, as_topics, largest_topics
from sktopic.inspection.palette import colour
from sktopic.inspection.plots.style import (
    canvas,
    finish,
    number_badge,
    percent,
    period_axis,
    shorten,
    side_legend,
)
from sktopic.inspection.topics import readable
from sktopic.inspection.trends import Prevalence, over_time, period_components


def prevalence(
    estimator: Any,
    documents: Any = None,
    *,
    topics: int | Sequence[int] | None = None,
    period: str | float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw topics' mean proportions over time, with 95% intervals.

    Periods with under 20 documents are left out where typical ones have ten times as many.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    documents : dated documents
        Without them, a ``DynamicETM`` gives its ``prevalence_``, with no intervals.
    topics : int or list of int, optional
        By default the six largest.
    period : str or float, optional
        Such as ``"month"`` or ``"10Y"``. By default a ``DynamicETM``'s own, or one that suits the times.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    found, analysis = as_either(estimator, documents)
    chosen = largest_topics(found, analysis, 6) if topics is None else found.select(topics)
    periods = over_time(found, analysis, period).without_strays()
    ax = canvas(ax, 10, 4.4)
    lines = []
    for topic in chosen:
        lines.append(_line(ax, periods, periods.mean[:, topic], colour(topic), found.name(topic)))
        low, high = periods.low[:, topic], periods.high[:, topic]
        ax.fill_between(periods.positions, low, high, color=colour(topic), alpha=0.14, linewidth=0)
        peak = periods.mean[:, topic].argmax()
        number_badge(ax, periods.positions[peak], periods.mean[peak, topic], topic, colour(topic), "white")
    ax.set_ylim(0, min(1.05, 1.2 * periods.mean[:, chosen].max()))
    part = (
        f": the {len(chosen)} largest of {len(found)}" if topics is None and len(chosen) < len(found) else ""
    )
    return _finish_lines(ax, periods, lines, f"Topics over time{part}", "Share of the average document")


def term_over_time(
    estimator: Any,
    terms: str | Sequence[str],
    documents: Any = None,
    *,
    topic: int | None = None,
    period: str | float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rise and fall of terms' probabilities within one topic.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    terms : str or list of str
        Such as ``"wheat"``, ``"Soviet Union"`` or ``"ENTITY/Soviet_Union"``.
    documents : dated documents, optional
        A ``DynamicETM`` needs none. For other models, each period's words are shared out among the topics.
    topic : int, optional
        By default the one that uses these terms most.
    period : str or float, optional
        Such as ``"month"`` or ``"10Y"``. By default a ``DynamicETM``'s own, or one that suits the times.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    found, analysis = as_either(estimator, documents)
    columns = [found.column(term) for term in ([terms] if isinstance(terms, str) else terms)]
    if not columns:
        raise ValueError("terms is empty. Name at least one word or entity.")
    uses = found.shares * found.components[:, columns].sum(axis=1)
    chosen = found.select(uses.argmax() if topic is None else topic)[:1]
    periods = over_time(found, analysis, period).without_strays()
    values = np.array([rows[0, columns] for rows in period_components(found, analysis, periods, chosen)])
    ax = canvas(ax, 9, 4.2)
    lines = [
        _line(ax, periods, values[:, place], colour(place), readable(found.terms[column]))
        for place, column in enumerate(columns)
    ]
    ax.set_ylim(bottom=0)
    return _finish_lines(
        ax, periods, lines, f"Topic {shorten(found.name(chosen[0]), 60)}", "Probability in the topic"
    )


def dependencies(estimator: Any, *, n: int = 10, ax: Axes | None = None) -> Axes:
    """Draw which topics draw on which earlier ones, for ``DynamicETM(dynamics="attention")``.

    Each topic is a row of dots, whose areas show its prevalence. Each arrow is a row of the model's
    ``strongest_dependencies``. It runs from the source to the topic that draws on it, and its width shows
    the strength.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    n : int, default=10
        How many pairs of topics to join.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    found = as_topics(estimator)
    if not hasattr(found.model, "topic_dependencies_"):
        raise ValueError(
            'This model has no dependencies between topics. Fit DynamicETM(dynamics="attention").'
        )
    periods, links = over_time(found, None), found.model.strongest_dependencies(n)
    ax = canvas(ax, 10.5, 1.5 + 0.36 * len(found))
    area = min(220, (330 / len(periods.labels)) ** 2) * periods.mean / periods.mean.max()
    for topic in range(len(found)):
        ax.scatter(
            periods.positions,
            np.full(len(area), topic),
            area[:, topic],
            colour(topic),
            alpha=0.45,
            linewidths=0,
        )
    for link in links.itertuples():
        start, end = periods.positions[found.model.periods_.get_indexer([link.source_period, link.period])]
        arrow = FancyArrowPatch(
            (start, link.source_topic),
            (end, link.topic),
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.12",
            mutation_scale=11,
            linewidth=0.3 + 2.7 * link.strength / links["strength"].max(),
            color=colour(link.source_topic),
        )
        ax.add_patch(arrow)
    ax.set_yticks(range(len(found)), [shorten(found.name(topic), 38) for topic in range(len(found))])
    ax.set_ylim(len(found) - 0.4, -0.6)
    period_axis(ax, periods.positions, periods.names)
    return finish(ax, "Which topics draw on which earlier ones", grid="y")


def _line(ax: Axes, periods: Prevalence, values: NDArray, color: str, label: str) -> Line2D:
    marker = "o" if len(values) <= 30 else None
    return ax.plot(
        periods.positions, values, color=color, linewidth=1.8, marker=marker, markersize=3.5, label=label
    )[0]


def _finish_lines(ax: Axes, periods: Prevalence, lines: list[Line2D], title: str, ylabel: str) -> Axes:
    period_axis(ax, periods.positions, periods.names)
    ax.yaxis.set_major_formatter(percent)
    ax.set_ylabel(ylabel)
    ax.margins(x=0.02)
    side_legend(ax, lines, [str(line.get_label()) for line in lines])
    return finish(ax, title, grid="y")
