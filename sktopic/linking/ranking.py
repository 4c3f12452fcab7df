"""Choosing among a name's candidates, or none of them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sktopic.linking import scanning as sc
from sktopic.linking.spotting import Reading, Spans, any_within, cues
from sktopic.linking.tables import FULL, LISTED, SHORTENED, SURNAME, TITLE, Tables, unit

_OTHER_SENTENCE_WEIGHT = 0.4
_GENERIC_SHARE = 0.2 * FULL
# A row of figures gives no context, and its names are mostly short for something else: a city for its team.
_TABLE_DISCOUNT = 0.3
_WINDOW = 12  # Content words on each side of a name.
_CLOSENESS = np.tile(np.linspace(1, 0.4, _WINDOW, dtype=np.float32), 2)

# Each feature with its weight in a knowledge base that has no links to learn from. Learning starts here.
DEFAULT_WEIGHTS = {
    "bias": 0.0,
    "prior": 1.0,
    "links": 0.0,
    "link_share": 0.0,
    "support": 0.0,
    "support_share": 0.0,
    "popularity": 0.3,
    "popularity_lag": 0.0,
    "title": 1.0,
    "shortened": 0.0,
    "listed": 0.0,
    "surname": 0.0,
    "lower": -1.0,
    "case_mismatch": -1.0,
    "determiner_fit": 0.0,
    "determiner_fit_lag": 0.0,
    "attribute_fit": 0.0,
    "attribute_fit_lag": 0.0,
    "has_vector": 0.0,
    "near_words": 1.0,
    "near_words_lag": 4.0,
    "all_words": 1.0,
    "all_words_lag": 4.0,
    "other_names": 1.0,
    "other_names_lag": 4.0,
    "named_elsewhere": 2.0,
    "pages": 0.0,
    "link_rate": 0.0,
    "phrase": 1.5,
    "capital": 1.0,
    "telling": 0.0,
    "crowded": 0.0,
}


class Candidates(NamedTuple):
    """The candidates of several names, end to end."""

    entities: NDArray[np.int64]
    names: NDArray[np.int64]  # The name that each belongs to.
    starts: NDArray[np.int64]  # Each name's first candidate.
    features: NDArray[np.float32]  # (n_features, n_candidates)


def default_ranker() -> dict[str, NDArray[np.float64]]:
    """A linear ranker: a network without hidden units."""
    linear = np.array(list(DEFAULT_WEIGHTS.values()))
    return {"linear": linear, "hidden": np.zeros((0, len(linear))), "output": np.zeros(0)}


def rank(reading: Reading, names: Spans, tables: Tables) -> tuple[NDArray, NDArray]:
    """The best entity for each name, all of which have aliases, and the probability that it is right."""
    found = describe(reading, names, tables)
    features = found.features.astype(np.float64)
    chances = probabilities(logits(tables.ranker, features)[0], found)
    best = _first_highest(chances, found)
    chances = chances[best]

    # "Minister" is a word even with a capital, if the article that it names is about that word.
    rows = tables.candidates.take(tables.candidate_ranges(names.aliases)[0] + best - found.starts)
    generic = (rows["origin"] & TITLE > 0) & (rows["lower"] > _GENERIC_SHARE)
    proper = (reading.words["alone"] > 0.75 * FULL) | (reading.tokens.shapes == sc.CASELESS)
    chances[generic & ~any_within(proper, names.firsts, names.stops)] = 0
    chances[reading.tabulated[names.stops - 1]] *= _TABLE_DISCOUNT
    # Rounded, because a matrix product's last digits depend on the size of the batch.
    return found.entities[best], chances.round(4)


def logits(ranker: Mapping[str, NDArray], features: NDArray) -> tuple[NDArray, NDArray]:
    """Each candidate's log odds against "none of these", and the hidden units behind them."""
    hidden = np.maximum(ranker["hidden"] @ features, 0)
    return ranker["linear"] @ features + ranker["output"] @ hidden, hidden


def probabilities(log_odds: NDArray, found: Candidates) -> NDArray:
    """A softmax over each name's candidates and "none of these"."""
    odds = np.exp(np.minimum(log_odds, 60))
    return odds / (1 + np.add.reduceat(odds, found.starts))[found.names]


def describe(reading: Reading, names: Spans, tables: Tables) -> Candidates:
    """List the candidates of each name with their features."""
    tokens, (firsts, stops, aliases) = reading.tokens, names
    positions, of = sc.ranges(*tables.candidate_ranges(aliases))
    starts = np.searchsorted(of, np.arange(len(aliases)))
    rows = tables.candidates.take(positions)
    entities = rows["entity"].astype(np.int64)
    entity_rows = tables.entities.take(entities)
    owners = tokens.owners[firsts]
    _, voters, vote_of = np.unique((owners << 32) + aliases, return_index=True, return_inverse=True)
    features = np.empty((len(DEFAULT_WEIGHTS), len(of)), dtype=np.float32)
    found, column = (
        Candidates(entities, of, starts, features),
        dict(zip(DEFAULT_WEIGHTS, features, strict=True)),
    )

    def put_with_lag(name: str, values: NDArray) -> None:
        column[name][:] = values
        column[f"{name}_lag"][:] = values - np.maximum.reduceat(values, starts)[of]

    links, support = rows["links"].astype(np.float32), rows["support"].astype(np.float32)
    # Links from "apple" say little about "Apple", least of all inside a sentence.
    relevance = 1 - rows["lower"] / np.float32(FULL) * np.where(reading.telling[firsts], 0.9, 0.6)[of]
    links *= relevance
    popularity = entity_rows["links"].astype(np.float32)
    weights = prior_weights(links, support, popularity)
    prior = weights / np.add.reduceat(weights, starts)[of]
    pages = tables.aliases["pages"][aliases].astype(np.float32)
    alias_links = np.add.reduceat(links, starts)
    determined, attributive = cues(reading, tables, firsts, stops)
    upper = (tokens.shapes[firsts] == sc.UPPER)[of]
    touching = (tokens.gaps <= sc.SPACE) & reading.nominal & sc.previous(reading.nominal)

    column["bias"][:] = 1
    column["prior"][:] = np.log(prior)
    column["links"][:] = np.log1p(links)
    column["link_share"][:] = links / (alias_links + 1)[of]
    column["support"][:] = np.log1p(support)
    column["support_share"][:] = support / (pages + 1)[of]
    put_with_lag("popularity", np.log1p(popularity))
    for name, flag in (("title", TITLE), ("shortened", SHORTENED), ("listed", LISTED), ("surname", SURNAME)):
        column[name][:] = rows["origin"] & flag > 0
    column["lower"][:] = rows["lower"] / FULL
    column["case_mismatch"][:] = np.abs(upper - rows["upper"] / FULL) * ~reading.headline[firsts][of]
    put_with_lag("determiner_fit", _log_likelihood(determined[of], rows["determined"]))
    put_with_lag("attribute_fit", _log_likelihood(attributive[of], rows["attributive"]))
    column["has_vector"][:] = entity_rows["row"] > 0
    column["pages"][:] = np.log1p(pages)[of]
    column["link_rate"][:] = np.log((alias_links + 1) / (pages + 1))[of]
    column["phrase"][:] = (stops - firsts > 1)[of]
    column["capital"][:] = (
        np.maximum(reading.words["capital"][firsts], reading.words["capital"][stops - 1]) / FULL
    )[of]
    column["telling"][:] = reading.telling[firsts][of]
    column["crowded"][:] = (touching[firsts] | touching.take(stops, mode="wrap"))[of]

    # Each distinct name of a text votes once, for its likeliest entity.
    favourites = _first_highest(prior, found)[voters]
    strength = prior[favourites] * np.minimum(1, (support[favourites] + 1) / (pages[voters] + 1) * 2)
    column["named_elsewhere"][:] = _votes_of_others(found, owners, favourites, strength, vote_of)

    distinct, vector_of = np.unique(entity_rows["row"], return_inverse=True)
    vectors = tables.directions(distinct)[vector_of]
    votes = vectors[favourites] * strength[:, None]
    text_votes = _sum_ranges(votes, np.searchsorted(owners[voters], np.arange(len(tokens.offsets))))
    others = text_votes[owners[voters]] - votes
    # A text's only name leaves a rounding error, which must not be scaled up.
    others /= np.sqrt(np.einsum("ij,ij->i", others, others) + np.float32(0.1))[:, None]
    near, whole = word_contexts(reading, tables, firsts, stops)
    for name, context in (
        ("near_words", unit(near)[of]),
        ("all_words", unit(whole[owners] - _own_words(reading, tables, names))[of]),
        ("other_names", others[vote_of[of]]),
    ):
        put_with_lag(name, np.einsum("ij,ij->i", vectors, context))
    return found


def prior_weights(links: NDArray, support: NDArray, popularity: NDArray) -> NDArray:
    """How likely a candidate is before any context is read, up to a factor."""
    return links + support / 2 + np.sqrt(popularity + 1) / 10


def word_contexts(
    reading: Reading, tables: Tables, firsts: NDArray, stops: NDArray
) -> tuple[NDArray, NDArray]:
    """Weighted sums of word vectors: around each range of tokens, and over each text."""
    tokens = reading.tokens
    content = np.flatnonzero((reading.words["row"] > 0) & ~reading.function)
    distinct, columns = np.unique(reading.words["row"][content], return_inverse=True)
    vectors = tables.directions(distinct)
    weights = reading.words["weight"][content] / np.float32(FULL)
    bounds = np.searchsorted(content, tokens.offsets)
    whole = csr_array((weights, columns, bounds), shape=(len(tokens.texts), len(distinct))) @ vectors

    owners = tokens.owners[firsts]
    steps = np.arange(_WINDOW)
    places = np.hstack(
        [
            np.searchsorted(content, firsts)[:, None] - 1 - steps,
            np.searchsorted(content, stops)[:, None] + steps,
        ]
    )
    inside = (places >= bounds[owners, None]) & (places < bounds[owners + 1, None])
    places, closeness = places[inside], _CLOSENESS[inside.nonzero()[1]]
    sentences = (tokens.gaps >= sc.BREAK).cumsum()
    closeness[sentences[content[places]] != sentences[firsts][inside.nonzero()[0]]] *= _OTHER_SENTENCE_WEIGHT
    windows = (weights[places] * closeness, columns[places], np.append(0, inside.sum(axis=1).cumsum()))
    return csr_array(windows, shape=(len(firsts), len(distinct))) @ vectors, whole


def _own_words(reading: Reading, tables: Tables, names: Spans) -> NDArray:
    """What each name's first word adds to its text's vector. It favours the commonest sense."""
    words = reading.words[names.firsts]
    weights = words["weight"] * ~reading.function[names.firsts] / np.float32(FULL)
    return tables.directions(words["row"]) * weights[:, None]


def _votes_of_others(
    found: Candidates, owners: NDArray, favourites: NDArray, strength: NDArray, vote_of: NDArray
) -> NDArray:
    """How surely other names in the same text stand for each candidate."""
    pairs, pair_of = np.unique((owners[found.names] << 32) + found.entities, return_inverse=True)
    totals = np.bincount(pair_of[favourites], strength, minlength=len(pairs))[pair_of]
    own = vote_of[found.names]
    return np.minimum(totals - strength[own] * (pair_of[favourites][own] == pair_of), 1)


def _sum_ranges(vectors: NDArray, bounds: NDArray) -> NDArray:
    n = len(vectors)
    return csr_array((np.ones(n, np.float32), np.arange(n), bounds), shape=(len(bounds) - 1, n)) @ vectors


def _log_likelihood(observed: NDArray, shares: NDArray) -> NDArray:
    return np.log(0.06 + np.where(observed, shares, FULL - shares) / FULL)


def _first_highest(values: NDArray, found: Candidates) -> NDArray:
    highest = np.flatnonzero(values == np.maximum.reduceat(values, found.starts)[found.names])
    return highest[np.searchsorted(highest, found.starts)]
