"""Deciding which titles are entities, and which are other names of one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex
from marisa_trie import Trie
from numpy.typing import NDArray

from sktopic.linking.aliases import describe_names
from sktopic.linking.dump.counting import add_up, title_keys
from sktopic.linking.scanning import find
from sktopic.linking.titles import spelling

_PLAIN_NAME = regex.compile(r"\p{Lu}[\p{L}-]+(?:_\p{Lu}[\p{L}.-]+){0,2}")


class EntityIndex(NamedTuple):
    """The entity for each title's key, redirects and other spellings included."""

    keys: NDArray[np.uint64]
    entities: NDArray[np.int64]

    def lookup(self, keys: NDArray) -> NDArray[np.int64]:
        """The entities of some keys, or -1."""
        return np.asarray(self.entities[find(self.keys, keys)])


@dataclass(frozen=True)
class Entities:
    titles: Trie
    redirects: dict[str, int]
    index: EntityIndex
    exists: NDArray[np.bool_]  # Whether the dump has the entity's article.
    importance: NDArray[np.float64]


def choose_entities(titles: pd.DataFrame, anchors: pd.DataFrame, limit: int) -> Entities:
    """Merge titles that mean one page, drop disambiguation pages, and keep the most linked of the rest."""
    titles = titles.sort_values(["exists", "links", "target"], ascending=False, ignore_index=True)
    index, n = pd.Index(titles["target"]), len(titles)
    strings, exists = titles["title"].tolist(), titles["exists"].to_numpy() > 0
    anchors = anchors.assign(target=index.get_indexer(anchors["target"])).query("target >= 0")

    # A title without a page takes the page, or else the most linked title, that is spelt like it.
    spellings = title_keys([spelling(title) for title in strings])
    _, firsts, groups = np.unique(spellings, return_index=True, return_inverse=True)
    parents = np.where(exists, np.arange(n), firsts[groups])
    redirecting = np.flatnonzero(titles["redirect"].notna())
    parents[redirecting] = index.get_indexer(title_keys(titles["redirect"].dropna().tolist()))
    parents = _roots(np.where(parents < 0, np.arange(n), parents))
    excluded = titles["disambiguates"].to_numpy() > 0
    excluded[redirecting] = True  # Only a redirect that leads nowhere is still its own root.

    synonyms, meanings, ambiguous = _missing_pages(anchors, parents, strings, exists, excluded)
    parents[synonyms] = meanings
    excluded[ambiguous] = True
    parents = _roots(parents)

    links = np.bincount(parents, titles["links"], minlength=n)
    lower = np.bincount(parents[anchors["target"]], anchors["lower"], minlength=n)
    # Only names are ever linked, so a concept needs more links to earn its place.
    importance = links - 0.75 * lower + 3 * exists
    excluded |= (parents != np.arange(n)) | np.array([not any(map(str.isalpha, t)) for t in strings])
    kept = np.flatnonzero(~excluded)
    if len(kept) > limit:
        # Among equals, prefer titles that a text would spell out as they are.
        plain = np.array([_PLAIN_NAME.fullmatch(strings[at]) is not None for at in kept])
        lengths = titles["title"].str.len().to_numpy(dtype=int)[kept]
        kept = kept[np.lexsort((lengths, -importance[kept] - 1.5 * plain))[:limit]]

    trie = Trie(strings[at] for at in kept)
    numbers = np.full(n, -1)
    numbers[kept] = [trie[strings[at]] for at in kept]
    by_number, numbers = kept[np.argsort(numbers[kept])], numbers[parents]
    others = np.flatnonzero((numbers >= 0) & (parents != np.arange(n)))
    redirects = {strings[at]: int(numbers[at]) for at in others}
    order = index.argsort()
    by_key = EntityIndex(np.append(np.uint64(0), index[order]), np.append(-1, numbers[order]))
    return Entities(trie, redirects, by_key, exists[by_number], importance[by_number])


def _roots(parents: NDArray) -> NDArray:
    for _ in range(3):  # Chains of up to eight.
        parents = parents[parents]
    return parents


def _missing_pages(
    anchors: pd.DataFrame, parents: NDArray, strings: list[str], exists: NDArray, excluded: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Guess what pages that the dump lacks would be, from where else their titles link.

    Returns the titles that would be redirects, their targets, and the would-be disambiguation pages.
    """
    n, meanings = len(parents), parents[anchors["target"]]
    popularity, lower = (np.bincount(meanings, anchors[name], minlength=n) for name in ("links", "lower"))
    names = np.flatnonzero((parents == np.arange(n)) & ~excluded & (2 * lower <= popularity))
    aliases = describe_names([strings[at].replace("_", " ") for at in names])["alias"]
    uses = add_up(anchors[["alias", "links"]].assign(meaning=meanings), ["alias", "meaning"])
    uses = uses.merge(pd.DataFrame({"alias": aliases, "title": names}))
    uses = uses[(uses["meaning"] != uses["title"]) & ~excluded[uses["meaning"]] & (uses["links"] > 0)]
    uses["elsewhere"] = uses.groupby("title")["links"].transform("sum")
    best = uses.sort_values(["links", "meaning"]).drop_duplicates("title", keep="last")
    title, meaning, links, elsewhere = best[["title", "meaning", "links", "elsewhere"]].to_numpy(np.int64).T
    dominant = links >= np.maximum(2, 0.75 * elsewhere)

    # "USA" mostly links to one better known page.
    synonym = dominant & (links >= 0.2 * popularity[title]) & (popularity[meaning] > 1.5 * popularity[title])
    # "Toronto" and "Toronto, Ontario" are both in wide use, as are "IBM" and what it stands for.
    same = dominant & (popularity[meaning] >= 0.1 * popularity[title])
    same[same] = [
        _expands(strings[a], strings[b], exists[a]) for a, b in zip(title[same], meaning[same], strict=True)
    ]
    backward = same & ~exists[meaning] & (exists[title] | (popularity[title] > popularity[meaning]))
    forward = (synonym | same) & ~backward & ~exists[title]
    # "Mercury" links to several pages and seldom to itself.
    ambiguous = ~forward & ~backward & ~exists[title] & (elsewhere >= np.maximum(5, 4 * popularity[title]))
    return (
        np.append(title[forward], meaning[backward]),
        np.append(meaning[forward], title[backward]),
        title[ambiguous],
    )


def _expands(short: str, long: str, short_exists: bool) -> bool:
    if short.isupper():
        return short == "".join(word[0] for word in long.split("_") if word[:1].isupper())
    # An article "Cambridge" is about another place than "Cambridge, Massachusetts".
    return not short_exists and long.startswith((f"{short},", f"{short}_("))
