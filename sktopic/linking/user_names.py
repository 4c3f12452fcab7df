"""The user's own aliases, entities and blocks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sktopic.linking import scanning as sc
from sktopic.linking.knowledge_base import KnowledgeBase
from sktopic.linking.spotting import Reading, Spans, any_within, longest, match_aliases
from sktopic.linking.tables import Tables
from sktopic.linking.titles import unqualified
from sktopic.text import ENTITY_PREFIX


@dataclass(frozen=True)
class UserNames:
    """Sorted lookup tables. As in the knowledge base's own, the first row stands for no match."""

    keys: NDArray[np.uint64]
    titles: list[str]
    shapes: NDArray[np.uint8]  # The highest shape that all of an alias's spellings reach.
    endings: list[str]  # Symbols after the last word, as in "C++".
    blocked_keys: NDArray[np.uint64]
    blocked_entities: NDArray[np.int64]  # Each is one more than the entity's number.

    def match(self, reading: Reading, tables: Tables, taken: NDArray) -> tuple[Spans, list[str]]:
        """Find the user's names, except inside a longer name that the knowledge base has."""
        tokens = reading.tokens
        keys, lasts, unbroken = tokens.phrases(np.flatnonzero(~taken))
        rows = sc.find(self.keys, keys) * unbroken
        found = rows > 0
        spans = Spans(lasts[found.nonzero()[0], 0], lasts[found] + 1, rows[found])
        fits = ~any_within(taken, spans.firsts, spans.stops)
        fits &= (self.shapes[spans.aliases] < sc.CODE) | any_within(tokens.shapes >= sc.CODE, *spans[:2])
        fits &= (self.shapes[spans.aliases] < sc.UPPER) | (tokens.shapes[spans.firsts] == sc.UPPER)
        for at, (last, row) in enumerate(zip(spans.stops - 1, spans.aliases, strict=True)):
            fits[at] &= tokens.texts[tokens.owners[last]].startswith(self.endings[row - 1], tokens.ends[last])

        known = match_aliases(reading, tables)
        positions, sources = sc.ranges(known.firsts, known.stops)
        extent = np.zeros((2, len(taken)), dtype=np.int64)
        extent[:, positions] = known.firsts[sources], known.stops[sources]
        first, stop = extent[:, spans.firsts]
        fits &= (stop < spans.stops) | ((first == spans.firsts) & (stop == spans.stops))
        spans = longest(spans.select(fits))
        return spans, [self.titles[row - 1] for row in spans.aliases]

    def blocks(self, tokens: sc.Scan, firsts: NDArray, stops: NDArray) -> NDArray[np.bool_]:
        """Which ranges of tokens are blocked names."""
        if len(self.blocked_keys) == 1:
            return np.zeros(len(firsts), dtype=bool)
        return sc.find(self.blocked_keys, tokens.phrase_keys(firsts, stops)) > 0


def user_names(
    knowledge_base: KnowledgeBase,
    aliases: Mapping[str, str],
    entities: Iterable[str],
    blocked: Iterable[str],
) -> UserNames:
    """Compile the linker's parameters."""
    own = {unqualified(_title(title)): title for title in entities} | dict(aliases)
    tokens = sc.scan(list(own))
    rows = {}
    for at, (name, key) in enumerate(zip(own, sc.name_keys(list(own)).tolist(), strict=True)):
        if not key or not _title(own[name]):
            raise ValueError(
                f"The alias {name!r} for {own[name]!r} cannot be used. An alias has 1 to "
                f"{sc.MAX_NAME_TOKENS} words with no sentence's end among them, and a title is not empty."
            )
        words = slice(*tokens.offsets[at : at + 2])
        shape = (
            sc.UPPER
            if name.isupper() and words.stop - words.start == 1
            else min(tokens.shapes[words].max(), sc.CODE)
        )
        ending = name[tokens.ends[words][-1] :].strip(" .!?)")
        # The title is followed through redirects, so that it is the term that other names give.
        number = knowledge_base.entity_number(_title(own[name]))
        title = _title(own[name]) if number is None else knowledge_base.title(number)
        rows[key] = (title, min(shape, rows[key][1]) if key in rows else shape, ending)
    keys = sorted(rows)

    blocked = [name.removeprefix(ENTITY_PREFIX) for name in blocked]
    numbers = {knowledge_base.entity_number(name) for name in blocked}
    return UserNames(
        keys=np.array([0, *keys], dtype=np.uint64),
        titles=[rows[key][0] for key in keys],
        shapes=np.array([0, *(rows[key][1] for key in keys)], dtype=np.uint8),
        endings=[rows[key][2] for key in keys],
        blocked_keys=np.unique(np.append(np.uint64(0), sc.name_keys(blocked))),
        blocked_entities=np.array([0, *sorted(number + 1 for number in numbers if number is not None)]),
    )


def _title(title: str) -> str:
    return "_".join(title.removeprefix(ENTITY_PREFIX).split())
