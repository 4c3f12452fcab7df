"""Linking a batch of texts: find names, rank their candidates, and follow short forms."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sktopic.linking import scanning as sc
from sktopic.linking.coreference import short_forms
from sktopic.linking.knowledge_base import KnowledgeBase
from sktopic.linking.ranking import rank
from sktopic.linking.spotting import Names, Reading, Spans, any_within, is_full_name, longest, read, spot
from sktopic.linking.tables import Tables
from sktopic.linking.titles import lacks_capitals
from sktopic.linking.user_names import UserNames
from sktopic.text import Mention
from sktopic.text.document import disjoint_mentions, mention_from_fields
from sktopic.text.tokenizer import batches

# A longer text is linked in passages, which bounds memory.
PASSAGE_LENGTH = 200_000

Span = tuple[int, int]


@dataclass(frozen=True)
class Job:
    """One text, the mentions that it must keep, and the spans of its names if a finder gave those."""

    text: str
    kept: Sequence[Mention] = ()
    spans: Sequence[Span] | None = None


def annotate(
    jobs: Sequence[Job], knowledge_base: KnowledgeBase, user: UserNames, threshold: float
) -> list[tuple[Mention, ...]]:
    """Each job's mentions, in reading order."""
    pieces = [(number, *piece) for number, job in enumerate(jobs) for piece in _passages(job)]
    results: list[list[Mention]] = [[] for _ in jobs]
    for batch in batches([passage.text for _, _, passage in pieces]):
        linked = _link([passage for _, _, passage in pieces[batch]], knowledge_base, user, threshold)
        for (number, origin, _), mentions in zip(pieces[batch], linked, strict=True):
            if origin:
                mentions = [_moved(mention, origin) for mention in mentions]
            results[number] += mentions
    return [
        tuple(add_mentions(job.kept, mentions) if job.kept else mentions)
        for job, mentions in zip(jobs, results, strict=True)
    ]


def cut(text: str, length: int) -> Iterator[Span]:
    """Cut a text into passages of at most `length` characters, between paragraphs if possible."""
    start = 0
    while len(text) - start > length:
        limit = start + length
        ends = (text.rfind(mark, limit - length // 2, limit) for mark in ("\n\n", ". ", ", ", "\n", " "))
        end = next((end + 1 for end in ends if end > 0), limit)
        yield start, end
        start = end
    yield start, len(text)


def add_mentions(given: Sequence[Mention], found: Iterable[Mention]) -> list[Mention]:
    """The given mentions, and those found that touch neither them nor each other, in reading order."""
    blockers = disjoint_mentions(given)
    ends = [mention.end for mention in blockers]
    free = [
        mention
        for mention in disjoint_mentions(found)
        if (at := bisect_right(ends, mention.start)) == len(ends) or blockers[at].start >= mention.end
    ]
    return sorted([*given, *free], key=lambda mention: mention.start)


def _passages(job: Job) -> Iterator[tuple[int, Job]]:
    if len(job.text) <= PASSAGE_LENGTH:
        yield 0, job
        return
    for start, end in cut(job.text, PASSAGE_LENGTH):
        kept = [
            _moved(mention, -start) for mention in job.kept if mention.start < end and mention.end > start
        ]
        spans = job.spans and [(a - start, min(b, end) - start) for a, b in job.spans if start <= a < end]
        yield start, Job(job.text[start:end], kept, spans)


def _moved(mention: Mention, by: int) -> Mention:
    return Mention(mention.start + by, mention.end + by, mention.entity, mention.score)


def _link(
    jobs: Sequence[Job], knowledge_base: KnowledgeBase, user: UserNames, threshold: float
) -> list[list[Mention]]:
    tables = knowledge_base.tables
    tokens = sc.scan([job.text for job in jobs])
    reading = read(tokens, tables)

    # Given mentions and the user's names are settled first, and nothing else may touch their tokens.
    taken = np.zeros(len(tokens.keys), dtype=bool)
    settled = []
    if any(job.kept for job in jobs):
        settled.append(_given(jobs, tokens))
        taken[sc.ranges(settled[-1].firsts, settled[-1].stops)[0]] = True
    if user.meanings:
        settled.append(user.match(reading, tables, taken))
        taken[sc.ranges(settled[-1].firsts, settled[-1].stops)[0]] = True

    by_finder = jobs[0].spans is not None
    spans = _found_names(jobs, tokens, tables, taken) if by_finder else spot(reading, tables, taken)
    titles, scores, blocked = _choose(reading, spans, knowledge_base, user)
    linked = (scores >= threshold) & (scores > 0)
    titles[~linked], scores[~linked] = None, 1.0
    ranked = Names(spans.firsts, spans.stops, titles, scores)
    names = Names.merge(
        ranked.select((linked | by_finder | is_full_name(reading, spans)) & ~blocked), *settled
    )

    short = short_forms(reading, names, tables.determiner)
    allowed = ~taken[short.firsts] & ~user.blocks(tokens, short.firsts, short.stops)
    short = short.select(allowed & np.isin(short.firsts, spans.firsts) if by_finder else allowed)
    replaced = np.zeros_like(taken)
    replaced[short.firsts] = True
    return _mentions(tokens, Names.merge(names.select(~replaced[names.firsts]), short))


def _given(jobs: Sequence[Job], tokens: sc.Scan) -> Names:
    """The mentions to keep, as tokens. They give short forms, and `annotate` restores their own spans."""
    mentions = [(owner, mention) for owner, job in enumerate(jobs) for mention in job.kept]
    firsts, stops, _ = _token_spans(tokens, [(owner, *mention[:2]) for owner, mention in mentions])
    titles = np.array([mention.entity for _, mention in mentions], dtype=object)
    scores = np.array([mention.score for _, mention in mentions], dtype=float)
    return Names(firsts, stops, titles, scores).select(firsts < stops)


def _choose(
    reading: Reading, spans: Spans, knowledge_base: KnowledgeBase, user: UserNames
) -> tuple[NDArray, NDArray, NDArray]:
    """Each name's best title, its probability, and whether the user has blocked the name or the title."""
    titles, scores = np.full(len(spans.firsts), None), np.zeros(len(spans.firsts))
    blocked = user.blocks(reading.tokens, spans.firsts, spans.stops)
    known = np.flatnonzero((spans.aliases > 0) & ~blocked)
    if len(known):
        entities, scores[known] = rank(reading, spans.select(known), knowledge_base.tables)
        titles[known] = list(map(knowledge_base.title, entities.tolist()))
        blocked[known] = sc.find(user.blocked_entities, entities + 1) > 0
        single = known[spans.stops[known] - spans.firsts[known] == 1]
        words = map(reading.tokens.words.__getitem__, spans.firsts[single].tolist())
        scores[single[np.fromiter(map(lacks_capitals, titles[single], words), dtype=bool)]] = 0
    return titles, scores, blocked


def _token_spans(tokens: sc.Scan, spans: Iterable[tuple[int, int, int]]) -> Spans:
    firsts, stops = tokens.locate(*np.array(list(spans), dtype=np.int64).reshape(-1, 3).T)
    return Spans(firsts, stops, np.zeros_like(firsts))


def _found_names(jobs: Sequence[Job], tokens: sc.Scan, tables: Tables, taken: NDArray) -> Spans:
    """A finder's spans, widened to whole words and without a leading determiner or a possessive."""
    spans = _token_spans(
        tokens, ((owner, *span) for owner, job in enumerate(jobs) for span in job.spans or ())
    )
    spans = spans.select(spans.firsts < spans.stops)
    spans = longest(spans.select(np.lexsort((spans.stops, spans.firsts))))
    firsts, stops, _ = spans.select(~any_within(taken, spans.firsts, spans.stops))
    aliases = sc.find(tables.alias_keys, tokens.phrase_keys(firsts, stops))
    possessive = (tokens.gaps[stops - 1] & sc.APOSTROPHE > 0) & (tokens.keys[stops - 1] == sc.word_key("s"))
    stops = stops - (possessive & (aliases == 0) & (stops - firsts > 1))
    determined = (tokens.keys[firsts] == tables.determiner) & (stops - firsts > 1)
    firsts = firsts + (determined & ((aliases == 0) | (tokens.shapes[firsts] == sc.LOWER)))
    return Spans(firsts, stops, sc.find(tables.alias_keys, tokens.phrase_keys(firsts, stops)))


def _mentions(tokens: sc.Scan, names: Names) -> list[list[Mention]]:
    firsts, stops, titles, scores = names
    lasts = stops - 1
    ends = tokens.ends[lasts]
    # "U.S." includes its last full stop.
    dotted = (tokens.gaps[lasts] == sc.PERIOD) & (ends - tokens.starts[lasts] == 1) & (firsts < lasts)
    for at in np.flatnonzero(dotted).tolist():
        ends[at] += tokens.texts[tokens.owners[lasts[at]]].startswith(".", ends[at])
    columns = (tokens.starts[firsts], ends, titles, scores)
    mentions = list(map(mention_from_fields, zip(*(column.tolist() for column in columns), strict=True)))
    return [
        mentions[start:stop] for start, stop in pairwise(np.searchsorted(firsts, tokens.offsets).tolist())
    ]
