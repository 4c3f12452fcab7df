"""Short forms that refer to a full name in the same text: surnames and defined acronyms."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sktopic.linking import scanning as sc
from sktopic.linking.spotting import Names, Reading
from sktopic.linking.tables import FULL
from sktopic.linking.titles import spelling

_MAX_ACRONYM_LETTERS = 8
_SURE = 0.7


def short_forms(reading: Reading, names: Names, determiner: int) -> Names:
    """Find the words that stand for one of the names, and give them its title.

    A word with a sure link of its own keeps that, unless it is a person's surname or a defined acronym.
    """
    tokens = reading.tokens
    surnamed, personal = _surnamed(reading, names, determiner)
    # Each source is the token that introduces a short form, its name, and whether it overrides a link.
    sources = list(
        zip((names.stops[surnamed] - 1).tolist(), surnamed.tolist(), personal.tolist(), strict=True)
    )
    sources += [(at, name, True) for at, name in _acronyms(reading, names)]
    if not sources:
        return names.select(surnamed)
    at, name, overrides = np.array(sources, dtype=np.int64).T

    in_phrase, settled = np.zeros((2, len(tokens.keys)), dtype=bool)
    phrases = names.stops - names.firsts > 1
    in_phrase[sc.ranges(names.firsts[phrases], names.stops[phrases])[0]] = True
    settled[names.firsts[names.titles.astype(bool) & (names.scores >= _SURE)]] = True
    words = np.flatnonzero((tokens.shapes >= sc.CAPITAL) & ~in_phrase & (tokens.ends - tokens.starts > 1))
    words, source = _nearest_sources(tokens, at, words)
    earlier, strong = at[source] <= words, overrides[source] > 0
    follows = (
        (~settled[words] | (strong & (earlier | reading.headline[words])))
        & (reading.nominal[words] | (strong & earlier))
        & (in_phrase[at[source]] | (tokens.shapes[words] == sc.UPPER))
    )
    words, full = words[follows], name[source[follows]]
    return Names(
        words, words + 1, np.append(names.titles, np.array([None]))[full], np.append(names.scores, 1.0)[full]
    )


def _surnamed(reading: Reading, names: Names, determiner: int) -> tuple[NDArray, NDArray]:
    """The names whose last word may stand for them, and whether each is evidently a person's."""
    tokens, firsts, lasts = reading.tokens, names.firsts, names.stops - 1
    plain = (firsts < lasts) & (lasts - firsts < 4) & (tokens.shapes[lasts] >= sc.CAPITAL)
    # Not "Birmingham, England", "Bank of England" or "the White House".
    plain &= tokens.gaps[lasts] < sc.HYPHEN
    plain &= ~reading.function[lasts - 1] | (tokens.shapes[lasts - 1] >= sc.CAPITAL)
    plain &= (tokens.keys[firsts - 1] != determiner) | (tokens.gaps[firsts] >= sc.BREAK)
    initial = (tokens.ends[firsts] - tokens.starts[firsts] == 1) & (lasts - firsts == 1)
    personal = initial | (reading.given[firsts] & (tokens.shapes[firsts] == tokens.shapes[lasts]))
    likely = (reading.words["capital"][firsts] > FULL / 2) & (reading.words["leads"][firsts] > FULL / 2)
    found = np.flatnonzero(plain & (personal | likely | reading.proper[lasts]))
    return found, personal[found]


def _nearest_sources(tokens: sc.Scan, sources: NDArray, words: NDArray) -> tuple[NDArray, NDArray]:
    """The words that equal a source in their text, each with the last one before it, or else the first."""
    both = np.append(sources, words)
    groups = np.unique(tokens.keys[both] + tokens.owners[both].astype(np.uint64), return_inverse=True)[1]
    source_groups, word_groups = np.split(groups, [len(sources)])
    places = (source_groups << 32) + sources
    order = places.argsort()
    nearest = np.searchsorted(places[order], (word_groups << 32) + words, side="right")
    before, after = order.take(nearest - 1, mode="clip"), order.take(nearest, mode="clip")
    source = np.where(source_groups[before] == word_groups, before, after)
    found = source_groups[source] == word_groups
    return words[found], source[found]


def _acronyms(reading: Reading, names: Names) -> Iterator[tuple[int, int]]:
    """Acronyms in brackets that abbreviate the words before them, with the name that those are, or -1."""
    tokens = reading.tokens
    bracketed = (tokens.shapes == sc.UPPER) & (tokens.gaps & sc.BRACKET > 0)
    for at in np.flatnonzero(bracketed & (sc.following(tokens.gaps) >= sc.OTHER)).tolist():
        letters = sc.fold(tokens.words[at])
        if not 2 <= len(letters) <= _MAX_ACRONYM_LETTERS:
            continue
        own = int(np.searchsorted(names.firsts, at))
        if own and names.stops[own - 1] == at:
            name = sc.fold("".join(tokens.words[names.firsts[own - 1] : at]))
            remaining = iter(name)
            if name.startswith(letters[0]) and all(letter in remaining for letter in letters):
                yield at, own - 1
                continue
        start = max(at - 2 * len(letters), tokens.offsets[tokens.owners[at]])
        initials = "".join(tokens.words[word][0] for word in range(start, at) if not reading.function[word])
        # Unless the acronym's own link already has those words as its title.
        title = names.titles[own] if own < len(names.firsts) and names.firsts[own] == at else None
        agrees = title and spelling("".join(tokens.words[start:at])).endswith(spelling(title))
        if sc.fold(initials).endswith(letters) and not agrees:
            yield at, -1
