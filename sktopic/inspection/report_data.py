"""Choose what the report shows, within budgets that keep its size independent of the corpus's."""

import datetime
import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sktopic.inspection.analysis import Analysis
from sktopic.inspection.excerpts import Excerpter
from sktopic.inspection.palette import colour
from sktopic.inspection.topics import readable
from sktopic.inspection.trends import Prevalence, by_group, over_time, period_components
from sktopic.text import AmbiguousTime
from sktopic.text.inputs import is_missing
from sktopic.text.ranking import highest

_TERMS_SHOWN = 20
# The slider's stops. The report holds each term that is shown at any of them.
_RELEVANCES = np.linspace(0, 1, 11)
_SEARCHABLE_TERMS = 15_000
_ENTITIES_SHOWN = 12
_SNAPSHOTS, _SNAPSHOT_TERMS = 8, 7
_EXCERPT_LENGTH, _ALL_EXCERPTS_LENGTH = 420, 300_000
# Topics times periods, and topics times groups.
_MAX_CELLS = 40_000


class _Glossary(dict[int, int]):
    """Numbers the vocabulary's columns in the order in which the report first needs them."""

    def number(self, columns: NDArray[np.intp]) -> list[int]:
        return [self.setdefault(column, len(self)) for column in columns.tolist()]


def report_data(analysis: Analysis, by: Hashable | ArrayLike, n_examples: int) -> dict[str, Any]:
    """Everything that the report's script draws, as plain lists and dicts."""
    topics, glossary = analysis.topics, _Glossary()
    entries = [_topic(analysis, topic, glossary) for topic in range(len(topics))]
    data: dict[str, Any] = {"topics": entries, "termsShown": _TERMS_SHOWN}

    if (periods := _periods(analysis)) is not None:
        omitted = int((analysis.filled & (periods.codes < 0)).sum())
        span = _span(analysis.parsed_times[periods.codes >= 0])
        data["timeline"] = _axis(periods) | {"omitted": omitted, "span": span}
        for topic, entry in enumerate(entries):
            entry |= {"trend": _series(periods, topic), "snapshots": []}
        snapshots = periods.spaced(_SNAPSHOTS)
        data["snapshots"] = snapshots.names
        for components in period_components(topics, analysis, snapshots):
            for entry, row in zip(entries, components, strict=True):
                entry["snapshots"].append(glossary.number(topics.rank(row, _SNAPSHOT_TERMS)))

    groups = None
    if by is not None:
        groups = by_group(analysis, by)
        largest = groups.take(highest(groups.documents, _MAX_CELLS // len(topics) + 1))
        data["groups"] = _axis(largest) | {"name": str(groups.labels.name)}
        for topic, entry in enumerate(entries):
            entry["groups"] = _series(largest, topic)

    for entry, examples in zip(entries, _examples(analysis, groups, n_examples), strict=True):
        entry["examples"] = examples
    glossary.number(highest(topics.frequencies, _SEARCHABLE_TERMS))
    data["terms"] = _terms(analysis, np.array(list(glossary)))
    return data


def _topic(analysis: Analysis, topic: int, glossary: _Glossary) -> dict[str, Any]:
    topics = analysis.topics
    row = topics.components[topic]
    columns = np.unique(np.concatenate([topics.rank(row, _TERMS_SHOWN, weight) for weight in _RELEVANCES]))
    columns = columns[highest(row[columns], len(columns))]
    own = topics.weights[topic] * row[columns] / topics.frequencies[columns]
    x, y = topics.coordinates[topic].round(3).tolist()
    return {
        "label": topics.labels[topic],
        "colour": colour(topic),
        "share": float(analysis.shares[topic]),
        "documents": int(analysis.sizes[topic]),
        "coherence": float(analysis.coherence[topic]),
        "x": x,
        "y": y,
        "terms": list(
            zip(glossary.number(columns), _rounded(row[columns]), own.round(3).tolist(), strict=True)
        ),
        "entities": glossary.number(topics.entities(topic, _ENTITIES_SHOWN)),
        "similar": [other for other in highest(-topics.distances[topic], 4).tolist() if other != topic][:3],
    }


def _terms(analysis: Analysis, columns: NDArray[np.intp]) -> list[tuple]:
    """Each term's name, kind, frequency and count, and its main topics with their percentages of it."""
    topics = analysis.topics
    counts = np.asarray(analysis.counts.sum(axis=0)).ravel()[columns].round().astype(int)
    percentages = (100 * topics.term_shares(columns).T).round().astype(int)
    main = np.argsort(-percentages, axis=1, kind="stable")[:, :4]
    pairs = np.stack([main, np.take_along_axis(percentages, main, axis=1)], axis=2).tolist()
    return list(
        zip(
            map(readable, topics.terms[columns]),
            topics.is_entity[columns].astype(int).tolist(),
            _rounded(topics.frequencies[columns]),
            counts.tolist(),
            ([pair for pair in row if pair[1] >= 3] for row in pairs),
            strict=True,
        )
    )


def _periods(analysis: Analysis) -> Prevalence | None:
    """Prevalence over time, unless there is no line to draw."""
    if not analysis.dated.any():
        return None
    try:
        periods = over_time(analysis.topics, analysis)
    except ValueError as error:
        # The model did not need the times, so the rest of the report is sound.
        warnings.warn(f"The report has no timelines. {error}", stacklevel=4)
        return None
    if periods.mean.size > _MAX_CELLS:
        periods = over_time(analysis.topics, analysis, "auto")
    periods = periods.without_strays()
    return periods if len(periods.labels) > 1 else None


def _axis(groups: Prevalence) -> dict[str, Any]:
    return {
        "labels": groups.names,
        "positions": groups.positions.tolist(),
        "documents": groups.documents.tolist(),
    }


def _series(groups: Prevalence, topic: int) -> dict[str, list[float]]:
    return {name: getattr(groups, name)[:, topic].round(4).tolist() for name in ("mean", "low", "high")}


def _examples(analysis: Analysis, groups: Prevalence | None, n: int) -> list[list[dict[str, Any]]]:
    topics, documents = analysis.topics, analysis.documents
    if documents is None or not n:
        return [[] for _ in range(len(topics))]
    length = max(80, min(_EXCERPT_LENGTH, _ALL_EXCERPTS_LENGTH // (n * len(topics))))
    group_names = [] if groups is None else groups.names

    def notes(row: int) -> list[str]:
        when = None if analysis.times is None else analysis.times[row]
        time = [] if is_missing(when) or isinstance(when, AmbiguousTime) else [_day(when)]
        group = [group_names[groups.codes[row]]] if groups is not None and groups.codes[row] >= 0 else []
        return [note[:60] for note in (*time, *group, f"id {analysis.index[row]}")]

    examples = []
    for topic, probabilities in enumerate(topics.components):
        excerpt = Excerpter(topics.terms[highest(probabilities, _TERMS_SHOWN)].tolist(), length)
        examples.append(
            [
                {
                    "share": round(analysis.proportions[row, topic], 3),
                    "notes": notes(row),
                    "parts": excerpt(documents[row]),
                }
                for row in _varied_rows(analysis, topic, n)
            ]
        )
    return examples


def _varied_rows(analysis: Analysis, topic: int, n: int) -> list[int]:
    """Representative rows, passing over near copies (a story and its update) while there are others."""
    contents = {row: analysis.contents(row) for row in analysis.representative_rows(topic, 4 * n)}
    varied: list[int] = []
    for row, cells in contents.items():
        if all(2 * len(cells & contents[other]) <= len(cells) for other in varied):
            varied.append(row)
    chosen = list(dict.fromkeys([*varied, *contents]))[:n]
    return [row for row in contents if row in chosen]


def _span(times: NDArray) -> str:
    first, last = _day(times.min()), _day(times.max())
    if times.dtype.kind == "M" and int(last[:4]) - int(first[:4]) >= 10:
        first, last = first[:4], last[:4]
    return first if first == last else f"{first} to {last}"


def _day(time: Any) -> str:
    if isinstance(time, datetime.datetime | np.datetime64):
        return str(time)[:10]
    return f"{time:.12g}" if isinstance(time, float) else str(time)


def _rounded(values: NDArray) -> list[float]:
    return [float(f"{value:.4g}") for value in values.tolist()]
