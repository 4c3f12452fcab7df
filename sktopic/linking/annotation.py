"""Linking a batch of texts: find names, rank their candidates, and follow short forms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sktopic.linking import scanning as sc
from sktopic.linking.coreference import short_forms
from sktopic.linking.knowledge_base import KnowledgeBase
from sktopic.linking.ranking import rank
from sktopic.linking.spotting import Reading, Spans, any_within, is_full_name, longest, read, spot
from sktopic.linking.tables import Tables
from sktopic.linking.user_names import UserNames
from sktopic.text import Mention
from sktopic.text.tokenizer import batches

# A longer text is linked in passages, which bounds memory.
PASSAGE_LENGTH = 200_000
_SURE = 0.7

_mention = partial(tuple.__new__, Mention)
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
    results: list[list[Mention]] = [list(job.kept) for job in jobs]
    for batch in batches([passage.text for _, _, passage in pieces]):
        linked = _link([passage for _, _, passage in pieces[batch]], knowledge_base, user, threshold)
        for (number, origin, _), mentions in zip(pieces[batch], linked, strict=True):
            if origin:
                mentions = [Mention(start + origin, end + origin, *rest) for start, end, *rest in mentions]
            results[number] += mentions
    return [
        tuple(sorted(mentions, key=lambda mention: mention[:2]) if job.kept else mentions)
        for job, mentions in zip(jobs, results, strict=True)
    ]


def _passages(job: Job) -> Iterator[tuple[int, Job]]:
    text, start = job.text, 0
    if len(text) <= PASSAGE_LENGTH:
        yield 0, job
        return
    while start < len(text):
        end = start + PASSAGE_LENGTH
        if end < len(text):
            cuts = (
                text.rfind(mark, end - PASSAGE_LENGTH // 2, end) for mark in ("\n\n", ". ", ", ", "\n", " ")
            )
            end = next((cut + 1 for cut in cuts if cut > 0), end)
        kept = [Mention(a - start, b - start, *rest) for a, b, *rest in job.kept if a < end and b > start]
        spans = job.spans and [(a - start, min(b, end) - start) for a, b in job.spans if start <= a < end]
        yield start, Job(text[start:end], kept, spans)
        start = end


def _link(
    jobs: Sequence[Job], knowledge_base: KnowledgeBase, user: UserNames, threshold: float
) -> list[list[Mention]]:
    tables = knowledge_base.tables
    tokens = sc.scan([job.text for job in jobs])
    reading = read(tokens, tables)

    # Given mentions and the user's names are settled first, and nothing else may touch their tokens.
    given = [(owner, mention) for owner, job in enumerate(jobs) for mention in job.kept]
    taken = np.zeros(len(tokens.keys), dtype=bool)
    fixed, fixed_titles, fixed_scores = Spans(*np.zeros((3, 0), dtype=np.int64)), [], []
    if given:
        fixed = _token_spans(tokens, [(owner, mention.start, mention.end) for owner, mention in given])
        real = fixed.firsts < fixed.stops
        fixed = fixed.select(real)
        fixed_titles = [given[at][1].entity for at in np.flatnonzero(real)]
        fixed_scores = [given[at][1].score for at in np.flatnonzero(real)]
        taken[sc.ranges(fixed.firsts, fixed.stops)[0]] = True
    n_given = len(fixed_titles)
    if user.titles:
        own, own_titles = user.match(reading, tables, taken)
        fixed = Spans(*map(np.append, fixed, own))
        fixed_titles, fixed_scores = fixed_titles + own_titles, fixed_scores + [1.0] * len(own_titles)
        taken[sc.ranges(own.firsts, own.stops)[0]] = True

    by_finder = jobs[0].spans is not None
    names = _found_names(jobs, tokens, tables, taken) if by_finder else spot(reading, tables, taken)
    titles, scores = _choose(reading, names, knowledge_base, user)
    linked = (scores >= threshold) & (scores > 0)
    titles[~linked] = None
    shown = linked | by_finder | is_full_name(reading, names)

    order = np.argsort(np.append(names.firsts, fixed.firsts), kind="stable")
    names = Spans(*map(np.append, names, fixed)).select(order)
    titles = np.append(titles, np.array(fixed_titles, dtype=object))[order]
    sure = np.append(linked & (scores >= _SURE), np.ones(len(fixed_titles), dtype=bool))[order]
    scores = np.append(np.where(linked, scores, 1.0), fixed_scores)[order]
    known = np.append(shown, np.ones(len(fixed_titles), dtype=bool))[order]
    shown = np.append(shown, np.arange(len(fixed_titles)) >= n_given)[order]

    short, full = short_forms(reading, names.select(known), sure[known])
    allowed = ~taken[short] & ~user.blocks(tokens, short, short + 1)
    if by_finder:
        allowed &= np.isin(short, names.firsts)
    short, full = short[allowed], full[allowed]
    taken[short] = True
    shown &= ~taken[names.firsts] | (order >= len(linked))
    titles = np.append(titles[shown], np.append(titles[known], None)[full])
    scores = np.append(scores[shown], np.append(scores[known], 1.0)[full])
    firsts, stops = np.append(names.firsts[shown], short), np.append(names.stops[shown], short + 1)
    order = np.argsort(firsts)
    return _mentions(tokens, firsts[order], stops[order], titles[order], scores[order], jobs)


def _choose(
    reading: Reading, names: Spans, knowledge_base: KnowledgeBase, user: UserNames
) -> tuple[NDArray, NDArray]:
    """Each name's best title and its probability, which is 0 if it has none or is blocked."""
    titles, scores = np.full(len(names.firsts), None), np.zeros(len(names.firsts))
    known = np.flatnonzero((names.aliases > 0) & ~user.blocks(reading.tokens, names.firsts, names.stops))
    if len(known):
        entities, chances = rank(reading, names.select(known), knowledge_base.tables)
        titles[known] = list(map(knowledge_base.title, entities.tolist()))
        scores[known] = chances * (sc.find(user.blocked_entities, entities + 1) == 0)
    return titles, scores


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


def _mentions(
    tokens: sc.Scan, firsts: NDArray, stops: NDArray, titles: NDArray, scores: NDArray, jobs: Sequence[Job]
) -> list[list[Mention]]:
    lasts = stops - 1
    ends = tokens.ends[lasts]
    # "U.S." includes its last full stop.
    dotted = (tokens.gaps[lasts] == sc.PERIOD) & (ends - tokens.starts[lasts] == 1) & (firsts < lasts)
    for at in np.flatnonzero(dotted).tolist():
        job = jobs[tokens.owners[lasts[at]]]
        ends[at] += job.text.startswith(".", ends[at]) and not job.kept
    columns = (tokens.starts[firsts], ends, titles, scores)
    mentions = list(map(_mention, zip(*(column.tolist() for column in columns), strict=True)))
    return [
        mentions[start:stop] for start, stop in pairwise(np.searchsorted(firsts, tokens.offsets).tolist())
    ]
