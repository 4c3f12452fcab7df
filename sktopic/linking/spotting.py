"""Finding the names in a text, before anything is known about what they mean."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sktopic.linking import scanning as sc
from sktopic.linking.scanning import Scan, find, following, previous
from sktopic.linking.tables import FULL, TITLE, UNKNOWN_WORD, Tables

# Bounds on how often Wikipedia capitalises a word inside a sentence.
_ORDINARY, _PROPER = 0.4 * FULL, 0.75 * FULL
_FUNCTION_WORD_WEIGHT = 0.2 * FULL
_WELL_KNOWN_LINKS, _FAMOUS_LINKS = 4, 30
_FULL_VOCABULARY = 10_000
_MAX_UNKNOWN_NAME_TOKENS = 5
# The odds of each stored share.
_ODDS = (np.arange(FULL + 1) + 0.5) / (FULL + 0.5 - np.arange(FULL + 1))
_USUAL_ODDS = UNKNOWN_WORD["joins_next"] / (1 - UNKNOWN_WORD["joins_next"])

# Days, months and forms of address, in languages that capitalise them. Wikipedia links the first two
# like names and seldom writes the third, so no statistic tells them apart.
_CONVENTIONAL = {
    "en": "monday tuesday wednesday thursday friday saturday sunday january february march april may june "
    "july august september october november december mon tue wed thu fri sat jan feb mar apr jun jul aug "
    "sep sept oct nov dec mr mrs ms dr prof sir",
    "de": "montag dienstag mittwoch donnerstag freitag samstag sonntag januar jänner februar märz april mai "
    "juni juli august september oktober november dezember herr frau dr prof",
}


class Spans(NamedTuple):
    """Ranges of tokens in reading order, each with its row among the aliases, or 0."""

    firsts: NDArray[np.int64]
    stops: NDArray[np.int64]
    aliases: NDArray[np.int64]

    def select(self, which: NDArray) -> "Spans":
        return Spans(self.firsts[which], self.stops[which], self.aliases[which])


class Names(NamedTuple):
    """Ranges of tokens, each with its title, or None, and its score."""

    firsts: NDArray[np.int64]
    stops: NDArray[np.int64]
    titles: NDArray[np.object_]
    scores: NDArray[np.float64]

    def select(self, which: NDArray) -> "Names":
        return Names(self.firsts[which], self.stops[which], self.titles[which], self.scores[which])

    @staticmethod
    def merge(*parts: "Names") -> "Names":
        """Put several lists into one, in reading order."""
        names = Names(*map(np.concatenate, zip(*parts, strict=True)))
        return names.select(names.firsts.argsort(kind="stable"))


@dataclass(frozen=True)
class Reading:
    """What the knowledge base and the punctuation say about each token."""

    tokens: Scan
    words: NDArray  # Its row of the word table.
    function: NDArray[np.bool_]  # Such as "the" and "of".
    conventional: NDArray[np.bool_]  # Such as "Monday" and "Mr".
    foreign: NDArray[np.bool_]  # Its text is in another language, whose words may look like our names.
    headline: NDArray[np.bool_]
    tabulated: NDArray[np.bool_]  # A small number follows it, on a line without running text.
    telling: NDArray[np.bool_]  # It has a capital that its position does not explain.
    proper: NDArray[np.bool_]  # It has a capital, and nearly always does.
    nominal: NDArray[np.bool_]  # It may be a name, or part of one.
    given: NDArray[np.bool_]  # It is used as a first name is.


def opens_sentence(tokens: Scan) -> NDArray[np.bool_]:
    """Where any word might have a capital."""
    return tokens.gaps & (sc.BREAK | sc.STOP | sc.PERIOD | sc.NEWLINE) > 0


def read(tokens: Scan, tables: Tables) -> Reading:
    """Judge each token."""
    words = tables.words.take(find(tables.word_keys, tokens.keys))
    capital, opens = tokens.shapes >= sc.CODE, opens_sentence(tokens)
    function = words["weight"] < _FUNCTION_WORD_WEIGHT
    ordinary = words["capital"] < _ORDINARY
    letter = capital & (tokens.ends - tokens.starts == 1)
    may_be = capital & ((tokens.shapes != sc.UPPER) | (tokens.ends - tokens.starts > 2))  # Not "MS".
    conventional = np.zeros(len(words), dtype=bool)
    conventional[may_be] = find(_conventional_keys(tables.language), tokens.keys[may_be]) > 0

    # In a headline ordinary words have capitals, and only function words lack them.
    lines = opens.cumsum()
    plain = np.bincount(lines, (tokens.shapes == sc.LOWER) & ~function & (tokens.ends - tokens.starts > 2))
    raised = np.bincount(lines, capital & ordinary & ~letter & (~opens | (tokens.shapes == sc.UPPER)))
    headline = ((plain == 0) & (raised >= 2))[lines]

    figure = (tokens.shapes == sc.NUMBER) & (tokens.ends - tokens.starts < 4) & (tokens.gaps == sc.SPACE)
    rows = (tokens.gaps & (sc.NEWLINE | sc.BREAK) > 0).cumsum()
    prose = np.bincount(rows, (tokens.shapes == sc.LOWER) | (tokens.shapes == sc.CASELESS)) > 0
    tabulated = following(figure) & ~prose[rows]

    lower = tokens.shapes == sc.LOWER
    n_lower, n_strange = (np.bincount(tokens.owners, flags) for flags in (lower, lower & (words["row"] == 0)))
    foreign = (n_strange > 2 + 0.25 * n_lower)[tokens.owners] & (len(tables.words) > _FULL_VOCABULARY)

    eligible = capital & ~conventional & ~letter & ~(function & ordinary)
    telling = eligible & ~opens & ~headline & (tokens.shapes != sc.UPPER)
    proper = eligible & (words["capital"] >= _PROPER)
    given = eligible & (words["alone"] >= _PROPER) & (words["leads"] > 0.58 * FULL)
    return Reading(
        tokens,
        words,
        function,
        conventional,
        foreign,
        headline,
        tabulated,
        telling,
        proper,
        telling | (eligible & ~ordinary),
        given,
    )


@cache
def _conventional_keys(language: str) -> NDArray[np.uint64]:
    words = _CONVENTIONAL.get(language, "").split()
    return np.array([0, *sorted(map(sc.word_key, words))], dtype=np.uint64)


def match_aliases(reading: Reading, tables: Tables) -> Spans:
    """Find the longest aliases that are written as names are."""
    tokens, shapes = reading.tokens, reading.tokens.shapes
    lengths = tokens.ends - tokens.starts
    prefix = (lengths == 2) & following((tokens.gaps == sc.HYPHEN) & reading.proper)  # As in al-Qaeda.
    starts = np.flatnonzero((shapes >= sc.CASELESS) | prefix)
    keys, lasts, possible = tokens.phrases(starts)
    possible[:, 3:] &= shapes.take(lasts[:, 3:], mode="wrap") != sc.LOWER
    aliases = find(tables.alias_keys, keys[possible])
    found = aliases > 0
    firsts, lasts, aliases = starts[possible.nonzero()[0][found]], lasts[possible][found], aliases[found]

    best = tables.candidates.take(tables.candidate_ranges(aliases)[0])
    titled, well_known = best["origin"] & TITLE > 0, best["links"] >= _WELL_KNOWN_LINKS
    concept, acronym = best["lower"] > FULL / 2, best["upper"] > FULL / 2
    upper, ordinary = shapes[firsts] == sc.UPPER, reading.words["alone"][firsts] < _ORDINARY
    word_fits = np.where(
        acronym & ~(reading.proper[firsts] & (upper | reading.telling[firsts] | (lengths[firsts] > 3))),
        upper & ~reading.headline[firsts] & ~reading.function[firsts] & ~reading.conventional[firsts],
        reading.nominal[firsts]
        & (~ordinary | (reading.telling[firsts] & well_known & (best["lower"] < FULL / 4))),
    ) & (lengths[firsts] > 1)
    dotted = (tokens.gaps == sc.PERIOD) & (shapes == sc.UPPER)
    word_fits &= ~reading.foreign[firsts] | (
        reading.proper[firsts] & (lengths[firsts] > 3) & (best["links"] >= _FAMOUS_LINKS)
    )
    evident = any_within(reading.telling | reading.proper | dotted, firsts, lasts + 1)
    # In "Apple pie" at the start of a sentence, nothing says that there is a name.
    doubtful = titled & ~evident & (shapes[lasts] == sc.LOWER) & reading.nominal[firsts]
    concept |= doubtful
    possessive = (tokens.gaps[lasts] & sc.APOSTROPHE > 0) & evident
    phrase_fits = (
        np.where(shapes[lasts] <= sc.NUMBER, titled & (well_known | concept | possessive), True)
        & (evident | concept | (well_known & (shapes[lasts] != sc.LOWER)))
        & ~(reading.function[firsts] & (lengths[firsts] > 1) & ~(titled & well_known))
        & ~(reading.conventional[firsts] & (shapes[lasts] == sc.NUMBER))
        & ~((shapes[firsts] == sc.LOWER) & ~well_known)
        # An editor once linked all of "President Bill Clinton".
        & (
            well_known
            | concept
            | (reading.words["joins_next"][firsts] > np.where(titled, FULL / 3, FULL / 2))
        )
    )
    fits = np.where(firsts == lasts, word_fits, phrase_fits) | (shapes[firsts] == sc.CASELESS)
    # A phrase such as "Apple pie" hides its first word, but is no name itself.
    aliases[concept & (firsts < lasts) & ~reading.telling[lasts]] = 0
    return longest(Spans(firsts, lasts + 1, aliases).select(fits))


def longest(spans: Spans) -> Spans:
    """Of spans sorted by first token and then by length, keep the leftmost longest ones."""
    spans = spans.select(spans.firsts + 1 != following(spans.firsts + 1))
    return spans.select(spans.firsts >= previous(np.maximum.accumulate(spans.stops)))


def spot(reading: Reading, tables: Tables, taken: NDArray[np.bool_] | None = None) -> Spans:
    """Find whole names, known or not, outside the tokens that are `taken`."""
    matches = match_aliases(reading, tables)
    if taken is not None:
        matches = matches.select(~any_within(taken, matches.firsts, matches.stops))
    n_tokens = len(reading.words)
    positions, sources = sc.ranges(matches.firsts, matches.stops)
    match_of = np.zeros(n_tokens, dtype=np.int64)
    match_of[positions] = sources + 1
    in_phrase = np.zeros(n_tokens, dtype=bool)
    in_phrase[positions] = (matches.stops - matches.firsts > 1)[sources]

    joined = _joins(reading, match_of > 0, in_phrase)
    if taken is not None:
        joined &= ~taken & ~previous(taken)
    joined |= (match_of > 0) & (match_of == previous(match_of))
    continued = following(joined)
    member = joined | continued | (match_of > 0)
    firsts, lasts = np.flatnonzero(member & ~joined), np.flatnonzero(member & ~continued)
    whole = (match_of[firsts] == match_of[lasts]) & (match_of[firsts] > 0)
    names = Spans(firsts, lasts + 1, np.append(0, matches.aliases)[match_of[firsts] * whole])
    return names.select((names.aliases > 0) | (~whole & is_full_name(reading, names)))


def is_full_name(reading: Reading, spans: Spans) -> NDArray[np.bool_]:
    """Which spans deserve to be one term even if they cannot be linked."""
    lengths = spans.stops - spans.firsts
    return (
        (lengths > 1)
        & ~reading.foreign[spans.firsts]
        & (lengths <= _MAX_UNKNOWN_NAME_TOKENS)
        & (
            any_within(reading.proper, spans.firsts, spans.stops)
            | (lengths > 2) & reading.telling[spans.firsts]
        )
        & (reading.tokens.shapes[spans.stops - 1] >= sc.CAPITAL)
    )


def _joins(reading: Reading, matched: NDArray, in_phrase: NDArray) -> NDArray[np.bool_]:
    """Whether each token continues a name: "Michael Paris" does, "President Clinton" does not."""
    tokens, words = reading.tokens, reading.words
    gaps, part = tokens.gaps, reading.nominal & (tokens.shapes >= sc.CAPITAL)
    spaced = gaps == sc.SPACE
    joined = np.zeros(len(gaps), dtype=bool)

    at = np.flatnonzero(part & previous(part) & (spaced | (gaps == sc.HYPHEN)))
    odds = _ODDS[words["joins_next"][at - 1]] * _ODDS[words["joins_previous"][at]] / _USUAL_ODDS
    # A known phrase is likely complete, and so are two known names with a hyphen between them.
    complete = in_phrase[at - 1] | in_phrase[at] | (~spaced[at] & matched[at - 1] & matched[at])
    alike = (tokens.shapes[at - 1] == tokens.shapes[at]) | ~spaced[at]
    joined[at] = (odds > np.where(complete | ~alike, 12, 1)) & (~reading.headline[at] | reading.given[at - 1])

    # "John F. Smith" and "Marco van Basten"
    initial = (tokens.shapes == sc.UPPER) & (tokens.ends - tokens.starts == 1) & ~matched
    after_initial = part & previous(initial) & (gaps & ~np.uint16(sc.SPACE) == sc.PERIOD)
    before_initial = (
        following(after_initial) & spaced & previous(reading.proper & (words["joins_next"] > FULL / 2))
    )
    particle = (words["bridges"] > 0.8 * FULL) & (tokens.shapes == sc.LOWER) & spaced & previous(part)
    particle &= ~reading.function & following(part & (spaced | (gaps == sc.HYPHEN)))
    return joined | (after_initial & ~in_phrase) | before_initial | particle | previous(particle)


def cues(reading: Reading, tables: Tables, firsts: NDArray, stops: NDArray) -> tuple[NDArray, NDArray]:
    """Whether each name follows the determiner, and whether a content word follows it.

    The first tells "the Amazon" from "Amazon", the second "German cars" from "in German".
    """
    tokens = reading.tokens
    after = stops % max(len(tokens.keys), 1)  # Past the end lies the first token, which has a BREAK.
    blank = sc.SPACE | sc.NEWLINE
    return (
        (tokens.keys[firsts - 1] == tables.determiner) & (tokens.gaps[firsts] <= blank),
        (tokens.gaps[after] <= blank) & (tokens.shapes[after] == sc.LOWER) & ~reading.function[after],
    )


def any_within(flags: NDArray, firsts: NDArray, stops: NDArray) -> NDArray[np.bool_]:
    totals = flags.cumsum()
    return totals[stops - 1] - totals[firsts] + flags[firsts] > 0
