"""Short forms that refer back to a full name in the same text: surnames and defined acronyms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sktopic.linking import scanning as sc
from sktopic.linking.spotting import Reading, Spans
from sktopic.linking.tables import FULL

_MAX_ACRONYM_LETTERS = 8


class Followers(NamedTuple):
    """Tokens that stand for an earlier name, and that name's number, or -1 if it is not among the names."""

    tokens: NDArray[np.int64]
    names: NDArray[np.int64]


def short_forms(reading: Reading, names: Spans, sure: NDArray[np.bool_]) -> Followers:
    """Find short forms. `sure` says which names have a link that they should not give up lightly."""
    tokens = reading.tokens
    in_phrase, settled = np.zeros((2, len(tokens.keys)), dtype=bool)
    phrases = names.stops - names.firsts > 1
    in_phrase[sc.ranges(names.firsts[phrases], names.stops[phrases])[0]] = True
    settled[names.firsts[sure]] = True

    # What each word stands for from a position on: (position, token of the word, name, overrides a link).
    firsts, lasts = names.firsts, names.stops - 1
    words = reading.words
    plain = phrases & (lasts - firsts < 4) & (tokens.shapes[lasts] >= sc.CAPITAL)
    plain &= ~reading.function[lasts - 1] | (tokens.shapes[lasts - 1] >= sc.CAPITAL)
    personal = reading.given[firsts] | (tokens.ends[firsts] - tokens.starts[firsts] == 1)
    likely = (words["capital"][firsts] > FULL / 2) & (words["leads"][firsts] > FULL / 2)
    surnamed = np.flatnonzero(plain & (personal | likely | reading.proper[lasts]))
    sources = [(lasts[name], name, personal[name]) for name in surnamed.tolist()]
    sources += [(at, name, True) for at, name in _acronyms(reading, names)]
    if not sources:
        return Followers(firsts[:0], firsts[:0])
    at, name, overrides = np.array(sorted(sources), dtype=np.int64).T

    candidates = np.flatnonzero(
        (tokens.shapes >= sc.CAPITAL) & ~in_phrase & (tokens.ends - tokens.starts > 1)
    )
    both = np.append(at, candidates)
    groups = np.unique(tokens.keys[both] + tokens.owners[both].astype(np.uint64), return_inverse=True)[1]
    places = (groups << 32) + both
    order = np.argsort(places[: len(at)])
    # The nearest source before each candidate, or else the first after it, as for a headline.
    nearest = np.searchsorted(places[order], places[len(at) :], side="right")
    before, after = order[np.maximum(nearest - 1, 0)], order[np.minimum(nearest, len(at) - 1)]
    source = np.where(groups[before] == groups[len(at) :], before, after)
    earlier, upper = at[source] <= candidates, tokens.shapes[candidates] == sc.UPPER
    follows = (
        (groups[source] == groups[len(at) :])
        & (~settled[candidates] | (overrides[source] > 0) & (earlier | reading.headline[candidates]))
        & (reading.nominal[candidates] | (overrides[source] > 0) & earlier)
        & (upper | in_phrase[at[source]])
    )
    return Followers(candidates[follows], name[source[follows]])


def _acronyms(reading: Reading, names: Spans) -> list[tuple[int, int]]:
    """Acronyms in brackets that abbreviate the words before them, with the name that those are, or -1."""
    tokens, found = reading.tokens, []
    bracketed = (
        (tokens.shapes == sc.UPPER) & (tokens.gaps & sc.BRACKET > 0) & (sc.following(tokens.gaps) >= sc.OTHER)
    )
    for at in np.flatnonzero(bracketed).tolist():
        letters = sc.fold(tokens.words[at])
        if not 2 <= len(letters) <= _MAX_ACRONYM_LETTERS:
            continue
        name = int(np.searchsorted(names.stops, at))
        if name < len(names.stops) and names.stops[name] == at:
            spelt = iter(sc.fold("".join(tokens.words[names.firsts[name] : at])))
            initial = sc.fold(tokens.words[names.firsts[name]])[:1]
            if initial == letters[0] and all(letter in spelt for letter in letters):
                found.append((at, name))
                continue
        start = max(at - 2 * len(letters), tokens.offsets[tokens.owners[at]])
        initials = "".join(tokens.words[word][0] for word in range(start, at) if not reading.function[word])
        if sc.fold(initials).endswith(letters):
            found.append((at, -1))
    return found
