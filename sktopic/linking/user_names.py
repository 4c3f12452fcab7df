"""The user's own aliases, entities and blocks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sktopic.linking import scanning as sc
from sktopic.linking.knowledge_base import KnowledgeBase
from sktopic.linking.spotting import Names, Reading, Spans, any_within, longest, match_aliases
from sktopic.linking.tables import Tables
from sktopic.linking.titles import unqualified
from sktopic.text import ENTITY_PREFIX


class Meaning(NamedTuple):
    """One of the aliases that share a key."""

    title: str
    name: str
    ending: str  # Symbols after the last word, as in "C++".

    def fits(self, written: str) -> bool:
        if self.name.isupper():
            return written.isupper()
        return written != written.lower() or self.name == self.name.lower()


class UserNames:
    """The linker's parameters as sorted tables. As in a knowledge base, row 0 stands for no match."""

    def __init__(
        self,
        knowledge_base: KnowledgeBase,
        aliases: Mapping[str, str],
        entities: Iterable[str],
        blocked: Iterable[str],
    ) -> None:
        own = {unqualified(_title(title)): title for title in entities} | dict(aliases)
        tokens = sc.scan(list(own))
        meanings = defaultdict(list)
        for (name, title), key, stop in zip(
            own.items(), sc.name_keys(list(own)), tokens.offsets[1:], strict=True
        ):
            if not key or not _title(title):
                raise ValueError(
                    f"The alias {name!r} for {title!r} cannot be used. An alias has 1 to "
                    f"{sc.MAX_NAME_TOKENS} words with no sentence's end among them, and a title is not empty."
                )
            # Redirects are followed, so that the title is the term that the entity's other names give.
            number = knowledge_base.entity_number(_title(title))
            title = _title(title) if number is None else knowledge_base.title(number)
            meanings[int(key)].append(Meaning(title, name, name[tokens.ends[stop - 1] :].rstrip(" .!?")))
        self.keys = np.array([0, *sorted(meanings)], dtype=np.uint64)
        self.meanings = [meanings[key] for key in sorted(meanings)]

        blocked = [name.removeprefix(ENTITY_PREFIX) for name in blocked]
        self.blocked_keys = np.unique(
            np.append(np.uint64(0), sc.name_keys([name.replace("_", " ") for name in blocked]))
        )
        # "Soviet" blocks that word, not the article to which it redirects.
        numbers = [
            number
            for name in blocked
            if (number := knowledge_base.entity_number(name)) is not None
            and ("_" in name or knowledge_base.title(number) == _title(name))
        ]
        self.blocked_entities = np.unique([-1, *numbers]) + 1

    def match(self, reading: Reading, tables: Tables, taken: NDArray) -> Names:
        """Find the user's names, except inside a longer name that the knowledge base has.

        A name's last token is extended over its ending.
        """
        tokens = reading.tokens
        keys, lasts, unbroken = tokens.phrases(np.flatnonzero(~taken))
        rows = sc.find(self.keys, keys) * unbroken
        spans = Spans(lasts[rows.nonzero()[0], 0], lasts[rows > 0] + 1, rows[rows > 0])

        known = match_aliases(reading, tables)
        known = known.select(known.aliases > 0)
        positions, sources = sc.ranges(known.firsts, known.stops)
        extents = np.zeros((2, len(taken)), dtype=np.int64)
        extents[:, positions] = known.firsts[sources], known.stops[sources]
        first, stop = extents[:, spans.firsts]
        inside = (stop >= spans.stops) & (stop - first > spans.stops - spans.firsts)
        spans = spans.select(~inside & ~any_within(taken, spans.firsts, spans.stops))

        chosen = [self._choose(tokens, *span) for span in zip(*spans, strict=True)]
        numbered = spans._replace(aliases=np.arange(len(chosen)))
        spans = longest(numbered.select(np.array([meaning is not None for meaning in chosen], dtype=bool)))
        meanings = [meaning for at in spans.aliases if (meaning := chosen[at])]
        tokens.ends[spans.stops - 1] += np.array(
            [len(meaning.ending) for meaning in meanings], dtype=np.int64
        )
        titles = np.array([meaning.title for meaning in meanings], dtype=object)
        return Names(spans.firsts, spans.stops, titles, np.ones(len(titles)))

    def blocks(self, tokens: sc.Scan, firsts: NDArray, stops: NDArray) -> NDArray[np.bool_]:
        """Which ranges of tokens are blocked names."""
        if len(self.blocked_keys) == 1:
            return np.zeros(len(firsts), dtype=bool)
        return sc.find(self.blocked_keys, tokens.phrase_keys(firsts, stops)) > 0

    def _choose(self, tokens: sc.Scan, first: int, stop: int, row: int) -> Meaning | None:
        text, end = tokens.texts[tokens.owners[first]], tokens.ends[stop - 1]
        written = text[tokens.starts[first] : end]
        fitting = (m for m in self.meanings[row - 1] if m.fits(written) and text.startswith(m.ending, end))
        return max(fitting, key=lambda m: (len(m.ending), m.name.startswith(written)), default=None)


def _title(title: str) -> str:
    return "_".join(title.removeprefix(ENTITY_PREFIX).split())
