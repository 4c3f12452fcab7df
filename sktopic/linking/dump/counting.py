"""Counting links and words over a dump, a block at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sktopic.linking import scanning as sc
from sktopic.linking.aliases import describe_names
from sktopic.linking.dump.wikitext import Page, Site
from sktopic.linking.scanning import Scan, following, previous
from sktopic.linking.spotting import opens_sentence
from sktopic.linking.titles import unqualified
from sktopic.text.analysis import normalize

_MAX_TALLY_ROWS = 20_000_000


@dataclass(frozen=True)
class Counts:
    """What the first pass over the dump gives."""

    site: Site
    shards: list[Path]
    titles: pd.DataFrame
    anchors: pd.DataFrame
    words: pd.DataFrame


class Tally:
    """Sums by key, in bounded memory: past a limit, the rows with the lowest counts are forgotten."""

    def __init__(self, keys: Sequence[str], count: str, labels: Sequence[str] = ()) -> None:
        self._keys, self._count, self._labels = list(keys), count, labels
        self._parts: list[pd.DataFrame] = []

    def add(self, frame: pd.DataFrame) -> None:
        self._parts.append(frame)
        # Merging only when the new rows match the old in number keeps the total time linear.
        if sum(map(len, self._parts[1:])) > np.clip(len(self._parts[0]), 200_000, _MAX_TALLY_ROWS // 4):
            self.total()

    def total(self) -> pd.DataFrame:
        frame, self._parts = pd.concat(self._parts, ignore_index=True), []
        frame = add_up(frame, self._keys, self._labels)
        if len(frame) > _MAX_TALLY_ROWS:
            frame = frame.nlargest(_MAX_TALLY_ROWS, self._count)
        self._parts = [frame]
        return frame


def add_up(frame: pd.DataFrame, keys: list[str], labels: Sequence[str] = ()) -> pd.DataFrame:
    """Sum the rows that have equal keys. Of the `labels` columns, keep the first value."""
    groups = frame.groupby(keys, sort=False)
    sums = groups[[name for name in frame if name not in (*keys, *labels)]].sum().astype(np.uint32)
    return sums.assign(**{name: groups[name].first() for name in labels}).reset_index()


class Links(NamedTuple):
    """The links of several pages, end to end."""

    owners: NDArray[np.int64]
    firsts: NDArray[np.int64]
    stops: NDArray[np.int64]
    titles: list[str]


def locate_links(pages: Sequence[Page], tokens: Scan) -> Links:
    """Find the tokens of each link that has any."""
    spans = [(owner, start, end) for owner, page in enumerate(pages) for start, end, _ in page.links]
    owners, starts, ends = np.array(spans, dtype=np.int64).reshape(-1, 3).T
    firsts, stops = tokens.locate(owners, starts, ends)
    titles = np.array([title for page in pages for _, _, title in page.links], dtype=object)
    real = firsts < stops
    return Links(owners[real], firsts[real], stops[real], titles[real].tolist())


def title_keys(titles: Sequence[str]) -> NDArray[np.uint64]:
    return np.fromiter(map(sc.hash_text, titles), dtype=np.uint64, count=len(titles))


def count_titles(pages: Sequence[Page]) -> pd.DataFrame:
    """Each title that has a page or a link. `weight` keeps pages from being forgotten."""
    rows: list[tuple] = [(title, 1, 1, 0, 0, None) for page in pages for _, _, title in page.links]
    rows += [(page.title, 0, 10, 1, int(page.disambiguates), page.redirect) for page in pages]
    rows += [(page.redirect, 0, 10, 0, 0, None) for page in pages if page.redirect]
    columns = ["title", "links", "weight", "exists", "disambiguates", "redirect"]
    frame = pd.DataFrame(rows, columns=columns).astype({"title": "string", "redirect": "string"})
    frame = add_up(frame, ["title"], ["redirect"])
    return frame.assign(target=title_keys(frame["title"].tolist()))


def count_anchors(pages: Sequence[Page], held_out: NDArray[np.bool_]) -> pd.DataFrame:
    """How often each name links to each title, and which titles a disambiguation page lists for it."""
    rows = []
    for page, held in zip(pages, held_out, strict=True):
        name = unqualified(page.title)
        for start, end, title in page.links:
            anchor = page.text[start:end]
            # [[Canada|Canada's]] must not make the possessive part of the name.
            if anchor.endswith(("'s", "’s")) and not unqualified(title).endswith("s"):
                anchor = anchor[:-2]
            rows.append((anchor, title, held, 1, 0))
            if page.disambiguates and _is_listed(name, title, page.text[max(start - 4, 0) : start]):
                rows.append((name, title, False, 0, 1))
    frame = pd.DataFrame(rows, columns=["name", "title", "held_out", "links", "listed"])
    frame = add_up(frame, ["name", "title", "held_out"])
    names = describe_names(frame["name"].tolist())
    frame = frame[["held_out", "links", "listed"]].assign(
        alias=names["alias"],
        target=title_keys(frame["title"].tolist()),
        lower=names["lower"] * frame["links"],
        upper=names["upper"] * frame["links"],
    )
    return frame[frame["alias"] > 0].astype({"held_out": bool})


def _is_listed(name: str, title: str, before: str) -> bool:
    if name.isupper():
        return "*" in before
    return f" {sc.fold(name)}" in f" {sc.fold(title)}".replace("_", " ")


def count_words(tokens: Scan, links: Links) -> pd.DataFrame:
    """How each word is capitalised, and whether links tend to include its capitalised neighbours."""
    link_of = np.zeros(len(tokens.keys), dtype=np.int64)
    positions, sources = sc.ranges(links.firsts, links.stops)
    link_of[positions] = sources + 1
    capital, spaced = tokens.shapes >= sc.CAPITAL, tokens.gaps == sc.SPACE
    free = ~opens_sentence(tokens)
    pair = capital & previous(capital) & (spaced | (tokens.gaps == sc.HYPHEN))
    joined = pair & (link_of > 0) & (link_of == previous(link_of))
    parted = pair & (link_of != previous(link_of)) & (previous(free) | (previous(link_of) > 0))
    between = (tokens.shapes == sc.LOWER) & spaced & previous(capital) & following(capital)
    events = {
        "count": np.ones(len(free)),
        "capitals": capital,
        "leads": following(pair),
        "joins_next": following(joined),
        "parts_next": following(parted),
        "joins_previous": joined,
        "parts_previous": parted,
        "bridges": between & (link_of > 0) & (previous(link_of) == following(link_of)),
        "separates": between & (previous(link_of) != following(link_of)),
    }
    keys, firsts, inverse = np.unique(tokens.keys, return_index=True, return_inverse=True)
    frame = pd.DataFrame(
        {name: np.bincount(inverse, flags) for name, flags in events.items()}, dtype=np.uint32
    )
    cased = tokens.shapes >= sc.CODE
    # Counted by page, or the article on Apple would outweigh all the apples.
    for name, flags in (("capital", cased), ("alone", cased & ~pair & ~following(pair)), ("plain", ~cased)):
        uses = pd.unique(((tokens.owners << 32) + inverse)[flags & free])
        frame[name] = np.bincount(uses & 0xFFFFFFFF, minlength=len(keys))
    spellings = pd.array([normalize(tokens.words[first]) for first in firsts], dtype="string")
    return frame.assign(key=keys, word=spellings)[tokens.shapes[firsts] != sc.NUMBER]
