"""Estimating from titles, counts and vectors what a dump's links would tell about names.

The weights are rounded from regressions of the starter dump's link statistics on a Wikipedia2Vec model of
that dump. A count is the number of pages that use a word or link to an entity. Counts enter as ratios, so
that the weights carry over to a larger Wikipedia.
"""

from collections.abc import Iterator, Mapping
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd
from marisa_trie import Trie
from numpy.typing import NDArray
from scipy.special import expit

from sktopic.linking import scanning as sc
from sktopic.linking.aliases import describe_names, title_aliases
from sktopic.linking.store import Names
from sktopic.linking.tables import SHORTENED, TITLE, UNKNOWN_WORD, pack, word_weights
from sktopic.linking.titles import unqualified

_TITLES_AT_ONCE = 20_000
# How many of the most linked entities have words that are derived from them, and how many are so famous
# that initials, or a word that is merely near in meaning, can stand for them.
_KNOWN, _FAMOUS = 5_000, 200
_NEIGHBOURS = 100
# The words of a title meet about this much more often than independent words would.
_COLLOCATION = 10

# How a word stands for an entity if it is not its TITLE, whole or SHORTENED, and the log odds of each way.
_KIN, _PART = SHORTENED + 1, SHORTENED + 2
_ODDS = {TITLE: 2.4, SHORTENED: 1.9, _KIN: 0.9, _PART: 0.3}
_COSINE_SLOPE, _USUAL_COSINE = 1.7, 0.7


class Common(NamedTuple):
    """The commonest words, or entities, with their centred unit vectors."""

    numbers: NDArray[np.int64]  # Rows of the word or entity table, commonest first.
    directions: NDArray[np.float32]


def _scan_titles(titles: Trie, numbers: NDArray) -> Iterator[tuple[sc.Scan, NDArray]]:
    """The tokens of these titles' names, and each token's entity."""
    for first in range(0, len(numbers), _TITLES_AT_ONCE):
        batch = numbers[first : first + _TITLES_AT_ONCE]
        tokens = sc.scan([unqualified(titles.restore_key(number)) for number in batch.tolist()])
        yield tokens, batch[tokens.owners]


def word_table(words: pd.DataFrame, common: Common, titles: Trie, popularity: NDArray) -> NDArray:
    """Judge how each word is capitalised and joined, since the vectors' words are all lower case.

    `words` has a `key`, `row` and `count` for each row of the table.
    """
    keys, counts = words["key"].to_numpy(), words["count"].to_numpy()
    links, links_in_phrases, capitals, lower, leading = np.zeros((5, len(keys)))
    for tokens, entities in _scan_titles(titles, np.arange(len(titles))):
        rows, capital = sc.find(keys, tokens.keys), tokens.shapes >= sc.CODE
        opens = tokens.gaps == sc.BREAK
        for total, values in (
            (links, capital * popularity[entities]),
            # Every title starts with a capital, so only one beside another is evidence.
            (links_in_phrases, (capital & (~opens | sc.following(capital & ~opens))) * popularity[entities]),
            (capitals, capital),
            (lower, tokens.shapes == sc.LOWER),
            (leading, capital & opens & sc.following(capital & (tokens.gaps == sc.SPACE))),
        ):
            np.add.at(total, rows, values.astype(np.float64))

    # A fair share of a name's occurrences are links, and titles seldom have it in lower case.
    odds = (
        1.1
        + 2 * np.minimum(links / (counts + 5), 1)
        + 0.45 * np.log((links_in_phrases + 0.1 * links + 0.5) / (counts + 5))
        - 1.6 * np.sqrt(lower / (lower + capitals + 1))
    )
    # Names resemble one another, so the vectors correct many of these guesses.
    guesses, x = expit(odds[common.numbers]) - 0.5, common.directions
    odds[common.numbers] += 4 * x @ np.linalg.solve(x.T @ x + 10 * np.eye(x.shape[1]), x.T @ guesses)

    # By Zipf's law: counts of pages level off, and cannot tell "the" from other common words.
    occurrences = 20 * len(counts) / pd.Series(counts).rank(ascending=False).to_numpy()
    leads = (leading + 0.5) / (capitals + 1)
    columns = {name: np.full(len(keys), value) for name, value in UNKNOWN_WORD.items()}
    for name, values in {
        "row": words["row"].to_numpy(),
        "weight": word_weights(occurrences),
        "capital": expit(odds),
        "alone": expit(odds),
        "leads": leads,
        # A common word seldom joins the next unless it is a first name: not "President" or "Russian".
        "joins_next": np.where(
            (leads < 0.5) & (counts > np.quantile(counts, 0.98)), 0.3, columns["joins_next"]
        ),
    }.items():
        columns[name][1:] = values[1:]
    return pack("words", columns)


def candidates(
    names: Names, popularity: NDArray, words: pd.DataFrame, common_words: Common, common_entities: Common
) -> pd.DataFrame:
    """Each alias's candidates, with the links and uses that a dump would roughly have counted.

    `words` has a `word`, `key`, `count` and `capital` for each row of the word table.
    """
    vocabulary = words.iloc[common_words.numbers].reset_index(drop=True)
    vocabulary["alias"] = describe_names(vocabulary["word"].tolist())["alias"]
    # The floor keeps a tiny model's words from all counting as frequent.
    total = max(words["count"].sum(), 1e7)
    shares = dict(zip(vocabulary["word"].str.lower(), (vocabulary["count"] / total).tolist(), strict=True))
    frame = pd.concat(
        [
            *_by_title(names.titles, np.arange(len(popularity)), shares, credit=1),
            *_by_title(names.redirects, names.redirect_targets, shares, credit=0.3),
            _by_initials(names.titles, common_entities.numbers[: _n_famous(common_entities)], credit=0.3),
        ],
        ignore_index=True,
    )
    is_word = frame["alias"].isin(vocabulary["alias"]).to_numpy()
    pairs = _word_pairs(frame[is_word], names.titles, popularity, vocabulary, common_words, common_entities)

    # A phrase or a rare word is used for the entities that bear it, and whenever its words happen to meet:
    # "Next Week" is seldom the song.
    frame = frame[~is_word].drop_duplicates(["alias", "entity"])
    uses = (frame.pop("credit") * popularity[frame["entity"]]).astype(np.float32)
    by_chance = frame.pop("chance") * np.float32(_COLLOCATION * total)
    frame["pages"] = uses.groupby(frame["alias"]).transform("sum") + by_chance
    frame["links"] = uses * np.where(frame["origin"] == TITLE, 0.9, 0.5).astype(np.float32)
    frame = pd.concat([frame, _share_out(pairs, vocabulary, popularity)], ignore_index=True)
    links, usual = np.ceil(frame["links"]).astype(np.uint32), np.float16(0.2)
    return frame.assign(links=links, support=links, determined=usual, attributive=usual)


def _word_pairs(
    titled: pd.DataFrame,
    titles: Trie,
    popularity: NDArray,
    vocabulary: pd.DataFrame,
    words: Common,
    entities: Common,
) -> pd.DataFrame:
    """Each common word with the entities that it may stand for, given those that are `titled` by it."""
    aliases = vocabulary["alias"].drop_duplicates()
    word = aliases.index.to_numpy()[pd.Index(aliases).get_indexer(titled["alias"])]
    # A word that is a well-linked title itself, such as "Iraq", does not stand for its neighbours.
    own = np.bincount(word, popularity[titled["entity"]] * (titled["origin"] == TITLE), len(vocabulary))
    pairs = pd.concat(
        [
            titled[["entity", "origin", "upper"]].assign(word=word),
            _by_vector(titles, vocabulary.assign(unclaimed=own < 0.4 * vocabulary["count"]), words, entities),
            *_by_part(titles, entities.numbers, vocabulary),
        ]
    ).drop_duplicates(["word", "entity"], ignore_index=True)
    return pairs.assign(cosine=_cosines(pairs, words, entities))


def _by_title(
    titles: Trie, entities: NDArray, word_shares: Mapping[str, float], credit: float
) -> Iterator[pd.DataFrame]:
    """Whole and shortened titles, each with a `credit` of that share of its entity's links."""
    for first in range(0, len(titles), _TITLES_AT_ONCE):
        batch = list(map(titles.restore_key, range(first, min(first + _TITLES_AT_ONCE, len(titles)))))
        frame, names = title_aliases(batch, np.arange(len(batch))), list(map(unqualified, batch))
        # "Stock exchange" is a concept, which most text has in lower case.
        lower = [0.8 * name.partition(" ")[2].islower() for name in names]
        chance = [prod([word_shares.get(word, 0) for word in name.lower().split()]) for name in names]
        place = frame["entity"].to_numpy()
        yield frame.assign(
            entity=entities[first + place].astype(np.uint32),
            lower=np.array(lower, np.float16)[place],
            chance=np.array(chance, np.float32)[place],
            credit=np.float32(credit),
        )


def _n_famous(entities: Common) -> int:
    return min(_FAMOUS, len(entities.numbers) // 100)


def _initials(title: str) -> str:
    letters = [word[0] for word in unqualified(title).split() if word.istitle()]
    return "".join(letters) if len(letters) > 1 else ""


def _by_initials(titles: Trie, entities: NDArray, credit: float) -> pd.DataFrame:
    """Dotted initials such as "U.S.", for which a text file has neither redirect nor word."""
    frame = describe_names([".".join(_initials(titles.restore_key(entity))) for entity in entities.tolist()])
    frame = frame.assign(entity=entities.astype(np.uint32), origin=np.uint32(SHORTENED))
    return frame[frame["alias"] > 0].assign(
        lower=np.float16(0), chance=np.float32(0), credit=np.float32(credit)
    )


def _by_part(titles: Trie, entities: NDArray, vocabulary: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The first and last words of names: "Apple" for Apple Computer, "Clinton" for Bill Clinton."""
    keys = pd.Index(vocabulary["key"])
    for tokens, owners in _scan_titles(titles, entities):
        opens, word = tokens.gaps == sc.BREAK, keys.get_indexer(tokens.keys)
        frame = pd.DataFrame(
            {"word": word, "entity": owners, "origin": _PART, "upper": tokens.shapes == sc.UPPER}
        )
        yield frame[(opens | ~sc.following(~opens)) & (tokens.shapes >= sc.CAPITAL) & (word >= 0)]


def _by_vector(titles: Trie, vocabulary: pd.DataFrame, words: Common, entities: Common) -> pd.DataFrame:
    """Words near an entity that share its stem ("Russian"), abbreviate it, or have none nearer ("Dutch")."""
    names = np.flatnonzero(vocabulary["capital"] > 0.3)
    directions, n = words.directions[names], min(_NEIGHBOURS, len(names))
    spellings, unclaimed = vocabulary["word"].tolist(), vocabulary["unclaimed"].to_numpy()
    # A rare word's vector is noise, and may be near anything.
    trust = 0.05 * np.log1p(vocabulary["count"].to_numpy(np.float32)[names])
    famous, rows = entities.directions[: _n_famous(entities)], []
    for first in range(0, min(_KNOWN, len(entities.numbers)) if n else 0, 100):
        block = entities.directions[first : first + 100] @ directions.T + trust
        for place, scores in enumerate(block, first):
            nearest = np.argpartition(scores, -n)[-n:]
            title = titles.restore_key(entity := int(entities.numbers[place]))
            stem, initials = sc.fold(title), _initials(title).lower()
            for rank, word in enumerate(names[nearest[np.argsort(-scores[nearest])]].tolist()):
                spelling = sc.fold(spellings[word])
                mutual = (
                    rank < 2 and place < len(famous) and (famous @ words.directions[word]).argmax() == place
                )
                length = 3 if rank < 3 else max(4, len(stem) - 2)
                derived = "_" not in title and spelling[:length] == stem[:length]
                if (mutual or derived or spelling == initials) and unclaimed[word] and title[0].isalpha():
                    rows.append((word, entity, _KIN, spelling == initials))
    columns = {"word": int, "entity": int, "origin": int, "upper": bool}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def _cosines(pairs: pd.DataFrame, words: Common, entities: Common) -> NDArray:
    word, place = pairs["word"].to_numpy(), pd.Index(entities.numbers).get_indexer(pairs["entity"])
    cosines = np.zeros(len(pairs))
    for part in np.array_split(np.flatnonzero(place >= 0), 50):
        cosines[part] = np.einsum("ij,ij->i", words.directions[word[part]], entities.directions[place[part]])
    return np.where(place >= 0, cosines, 0.5 * _USUAL_COSINE)


def _share_out(pairs: pd.DataFrame, vocabulary: pd.DataFrame, popularity: NDArray) -> pd.DataFrame:
    """Divide each common word's uses among its candidates and "none of them"."""
    word, entity, origin = (pairs[name].to_numpy(np.int64) for name in ("word", "entity", "origin"))
    alias, count, capital = (vocabulary[name].to_numpy()[word] for name in ("alias", "count", "capital"))
    # An entity explains a word's uses only as far as it has that many links, and a vector like the word's.
    odds = np.minimum((popularity[entity] + 1) / (count * capital + 1), 1.6) * np.exp(
        pairs["origin"].map(_ODDS).to_numpy(float)
        + _COSINE_SLOPE * (pairs["cosine"].to_numpy() - _USUAL_COSINE)
    )
    chance = odds / (1 + np.bincount(word, odds)[word])
    frame = pd.DataFrame(
        {
            "alias": alias,
            "entity": entity.astype(np.uint32),
            "origin": np.minimum(origin, SHORTENED).astype(np.uint32),
            "upper": pairs["upper"],
            "lower": np.where(pairs["upper"], 0, 1 - capital).astype(np.float16),
            "pages": count.astype(np.float32),
            "links": (count * chance).astype(np.float32),
        }
    )
    return frame[(alias > 0) & ((origin <= SHORTENED) | (chance > 0.03))]
