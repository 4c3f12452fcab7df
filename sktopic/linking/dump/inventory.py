"""Which entities and words a knowledge base holds, and its tables for given counts."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sktopic.linking import store
from sktopic.linking.aliases import alias_tables
from sktopic.linking.dump import statistics
from sktopic.linking.dump.counting import Counts
from sktopic.linking.dump.entities import choose_entities
from sktopic.linking.ranking import default_ranker
from sktopic.linking.scanning import word_key
from sktopic.linking.tables import SHORTENED, Tables, mean_direction, pack

_MIN_WORD_VECTORS, _MAX_WORD_VECTORS = 10_000, 200_000
_MIN_WORD_COUNT = 5


class Inventory:
    """The vectors' rows are a row of zeros, then the `vocabulary`, then the `embedded_titles`."""

    def __init__(self, counts: Counts, max_entities: int, max_vectors: int) -> None:
        self.language = counts.site.language
        self.entities = entities = choose_entities(counts.titles, counts.anchors, max_entities)
        titles = [entities.titles.restore_key(number) for number in range(len(entities.titles))]
        if not titles:
            raise ValueError("The dump has no article that could be an entity. Pass a pages-articles dump.")
        anchors = counts.anchors.assign(entity=entities.index.lookup(counts.anchors["target"].to_numpy()))
        self._anchors = anchors[anchors["entity"] >= 0].drop(columns="target")

        # A rare word's vector would be noise, but a tiny dump has hardly any other words.
        frequent = max(int((counts.words["count"] >= _MIN_WORD_COUNT).sum()), _MIN_WORD_VECTORS)
        n_words = min(max_vectors // 2, _MAX_WORD_VECTORS, frequent, len(counts.words))
        embedded = np.argsort(-entities.importance, kind="stable")[: max_vectors - n_words]
        self.embedded_titles = [titles[number] for number in embedded]
        self._entity_rows = np.zeros(len(titles), dtype=np.int64)
        self._entity_rows[embedded] = 1 + n_words + np.arange(len(embedded))
        self.words = _choose_words(counts.words, n_words, self.embedded_titles)
        self.vocabulary = self.words["word"][:n_words].tolist()
        self.word_tables = statistics.word_tables(self.words.assign(row=self._rows_below(n_words + 1)))
        popularity = np.bincount(self._anchors["entity"], self._anchors["links"], len(titles))
        self._named = statistics.named_candidates(entities, titles, popularity, **self.word_tables)

    def tables(
        self, vectors: NDArray, usage: pd.DataFrame | None = None, with_held_out: bool = True
    ) -> Tables:
        """Make the tables, with the default ranker. `vectors` may still lack the entities."""
        anchors = self._anchors
        if usage is not None and not with_held_out:
            anchors, usage = self._handicap(anchors[~anchors["held_out"]], usage[~usage["held_out"]])
        links = np.bincount(anchors["entity"], anchors["links"], len(self._entity_rows))
        candidates = statistics.candidate_frame(
            anchors, self._named, usage, (links > 0) | self.entities.exists
        )
        return Tables(
            language=self.language,
            determiner=int(self.words["key"].iloc[0]),
            entities=pack("entities", {"links": links, "row": self._entity_rows}),
            vectors=vectors,
            center=mean_direction(vectors),
            ranker=default_ranker(),
            **statistics.word_tables(self.words.assign(row=self._rows_below(len(vectors)))),
            **alias_tables(candidates, links),
        )

    def names(self) -> store.Names:
        rows = {word: row for row, word in enumerate(self.vocabulary, 1)}
        return store.Names(
            self.entities.titles, *store.numbered(rows), *store.numbered(self.entities.redirects)
        )

    def _handicap(self, anchors: pd.DataFrame, usage: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Forget the links of one in four pairs that a title or a disambiguation page also suggests.

        Other texts often use a name in a sense that Wikipedia never links it to. This gives the ranker
        examples of that.
        """
        pair = ["alias", "entity"]
        suggested = [self._named[self._named["origin"] == SHORTENED], anchors[anchors["listed"] > 0]]
        pairs = pd.concat([frame[pair] for frame in suggested])
        chosen = pairs[(pairs["alias"] // 64 + pairs["entity"].astype(np.uint64)) % 4 == 0]
        in_anchors, in_usage = (
            pd.MultiIndex.from_frame(frame[pair]).isin(pd.MultiIndex.from_frame(chosen))
            for frame in (anchors, usage)
        )
        return (
            anchors.assign(**{name: anchors[name] * ~in_anchors for name in ("links", "lower", "upper")}),
            usage.assign(
                support=usage["support"].mask(in_usage, usage["support"].clip(upper=1)),
                **{name: usage[name] * ~in_usage for name in ("determined", "attributive")},
            ),
        )

    def _rows_below(self, limit: int) -> pd.Series:
        return self.words["row"] * (self.words["row"] < limit)


def _choose_words(words: pd.DataFrame, n_vectors: int, embedded_titles: list[str]) -> pd.DataFrame:
    """The commonest words get a `row` among the vectors, and a rarer one borrows that of its article.

    Further words are kept only to record that they are no names.
    """
    words = words.sort_values(["count", "key"], ascending=False, ignore_index=True)
    rows = range(n_vectors + 1, n_vectors + 1 + len(embedded_titles))
    articles = {
        word_key(title): row
        for title, row in zip(embedded_titles[::-1], rows[::-1], strict=True)
        if title.isalpha()
    }
    borrowed = np.array([articles.get(key, 0) for key in words["key"].tolist()], dtype=np.int64)
    words["row"] = np.where(words.index < n_vectors, words.index + 1, borrowed)
    ordinary = (words["row"] == 0) & (words["capital"] < words["plain"])
    return words[(words["row"] > 0) | (ordinary & (ordinary.cumsum() <= n_vectors // 2 + 5_000))]
