"""Figures of the topics' terms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from sktopic.inspection.analysis import as_either, as_topics, largest_topics
from sktopic.inspection.palette import colour
from sktopic.inspection.plots.style import ENTITY_NOTE, ENTITY_STYLE, MUTED, canvas, finish, percent, shorten
from sktopic.inspection.topics import Topics, readable
from sktopic.inspection.trends import over_time, period_components


def top_terms(
    estimator: Any,
    topics: int | Sequence[int] | None = None,
    *,
    n: int = 10,
    relevance: float = 1.0,
    time: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw topics' top terms as bars of their probability, with the entities highlighted.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    topics : int or list of int, optional
        By default all, side by side.
    n : int, default=10
        Terms for each topic.
    relevance : float, default=1.0
        From 1, for the most probable terms, to 0, for the most distinctive.
    time : date or number, optional
        For a ``DynamicETM``, the topics as they were then.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    found = as_topics(estimator)
    components = found.at(time)
    ranked = {topic: found.rank(components[topic], n, relevance) for topic in found.select(topics)}
    when = "" if time is None else f" in {time}"
    note = f" ({ENTITY_NOTE})" if any(found.is_entity[columns].any() for columns in ranked.values()) else ""
    if len(ranked) > 1:
        return finish(_panels(found, components, ranked, ax), f"Top terms{when}{note}", spines=())

    ((topic, columns),) = ranked.items()
    ax = canvas(ax, 6.4, 1.1 + 0.28 * len(columns))
    rows = np.arange(len(columns))
    ax.barh(rows, components[topic, columns], height=0.68, color=colour(topic))
    ax.set_yticks(rows, [shorten(readable(term), 32) for term in found.terms[columns]])
    for label, is_entity in zip(ax.get_yticklabels(), found.is_entity[columns], strict=True):
        label.set(**ENTITY_STYLE if is_entity else {})
    ax.set(ylim=(len(rows) - 0.4, -0.6), xlabel=f"Probability{when}{note}")
    ax.xaxis.set_major_formatter(percent)
    return finish(ax, f"Topic {shorten(found.name(topic), 48)}", grid="x")


def terms_by_period(
    estimator: Any,
    documents: Any = None,
    *,
    topics: int | Sequence[int] | None = None,
    n: int = 5,
    n_periods: int = 6,
    period: str | float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a grid of the top terms, with a row for each topic and a column for each period.

    Terms that are new since the column before are in bold.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    documents : dated documents, optional
        A ``DynamicETM`` needs none. For other models, each period's words are shared out among the topics.
    topics : int or list of int, optional
        By default the five largest.
    n : int, default=5
        Terms in each cell.
    n_periods : int, default=6
        The most columns. If there are more periods, evenly spaced ones are shown.
    period : str or float, optional
        Such as ``"month"`` or ``"10Y"``. By default a ``DynamicETM``'s own, or one that suits the times.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    found, analysis = as_either(estimator, documents)
    chosen = largest_topics(found, analysis, 5) if topics is None else found.select(topics)
    periods = over_time(found, analysis, period).without_strays().spaced(n_periods)
    cells = [
        [found.rank(row, n) for row in rows] for rows in period_components(found, analysis, periods, chosen)
    ]
    height = n + 1.2
    ax = canvas(ax, 1.9 + 1.5 * len(cells), 0.8 + 0.2 * height * len(chosen))
    for y, topic in enumerate(chosen):
        ax.axhspan(y * height - 0.85, y * height + n - 0.15, color=colour(topic), alpha=0.1, linewidth=0)
        for x, column_of_cells in enumerate(cells):
            for line, column in enumerate(column_of_cells[y]):
                weight = "bold" if x and column not in cells[x - 1][y] else "normal"
                _write_term(ax, found, column, x, y * height + line, 19, ha="center", fontweight=weight)
    names = [[f"Topic {topic}", *found.labels[topic].split(", ")] for topic in chosen]
    rows = ["\n".join(shorten(line, 22) for line in lines[:n]) for lines in names]
    ax.set_yticks(height * np.arange(len(chosen)) + (n - 1) / 2, rows)
    for label, topic in zip(ax.get_yticklabels(), chosen, strict=True):
        label.set(color=colour(topic), fontweight="bold")
    ax.set_xticks(range(len(cells)), periods.names, fontweight="bold")
    ax.tick_params(labeltop=True, labelbottom=False)
    ax.set(xlim=(-0.55, len(cells) - 0.45), ylim=(height * len(chosen) - 1.2, -1))
    note = (
        f"; {ENTITY_NOTE}" if any(found.is_entity[cell].any() for column in cells for cell in column) else ""
    )
    ax.set_xlabel(f"Bold terms are new{note}", color=MUTED, fontsize=9)
    return finish(ax, "Top terms by period", spines=())


def _panels(found: Topics, components: NDArray, ranked: dict[int, NDArray], ax: Axes | None) -> Axes:
    """A small bar chart for each topic, each to its own scale, all within the one Axes."""
    n_rows = -(-len(ranked) // max(5, round(len(ranked) ** 0.5)))
    n_columns = -(-len(ranked) // n_rows)
    height = max(map(len, ranked.values())) + 2.2
    ax = canvas(ax, max(5.5, 2.6 * n_columns), 0.5 + 0.205 * height * n_rows)
    for place, (topic, columns) in enumerate(ranked.items()):
        x, top = place % n_columns, place // n_columns * height
        ax.text(
            x,
            top,
            shorten(found.name(topic), 29),
            color=colour(topic),
            fontsize=9,
            fontweight="bold",
            va="center",
        )
        lines = top + 1.2 + np.arange(len(columns))
        values = components[topic, columns]
        ax.barh(lines, 0.4 * values / values.max(), height=0.7, left=x + 0.53, color=colour(topic))
        for line, column in zip(lines, columns, strict=True):
            _write_term(ax, found, column, x + 0.5, line, 19, ha="right")
    ax.set(xlim=(0, n_columns), ylim=(n_rows * height - 1.2, -0.7), xticks=[], yticks=[])
    return ax


def _write_term(ax: Axes, found: Topics, column: int, x: float, y: float, width: int, **style: Any) -> None:
    style |= ENTITY_STYLE if found.is_entity[column] else {}
    ax.text(
        x,
        y,
        shorten(readable(found.terms[column]), width),
        fontsize=8.5,
        va="center",
        in_layout=False,
        **style,
    )
