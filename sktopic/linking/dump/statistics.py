"""From counts to the word table and to each alias's candidates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sktopic.linking import scanning as sc
from sktopic.linking.aliases import describe_names, title_aliases
from sktopic.linking.dump.counting import Links, add_up
from sktopic.linking.dump.entities import Entities
from sktopic.linking.dump.wikitext import Page
from sktopic.linking.spotting import Reading, cues, spot
from sktopic.linking.tables import FULL, LISTED, SURNAME, TITLE, UNKNOWN_WORD, Tables, pack, word_weights

_MIN_LINKS_FOR_GUESS = 4
USAGE_KEYS = ["alias", "entity", "held_out"]


def word_tables(words: pd.DataFrame) -> dict[str, NDArray]:
    """Make the word table from the counts of `count_words` and each word's `row` among the vectors."""
    words = words.sort_values("key")

    def share(name: str, total: pd.Series, strength: float) -> pd.Series:
        return (words[name] + strength * UNKNOWN_WORD[name]) / (total + strength)

    hint = (
        0.4 * words["capitals"] / words["count"]
    )  # For a word that was seen only at the start of sentences.
    columns = {
        "row": words["row"],
        "capital": (words["capital"] + hint) / (words["capital"] + words["plain"] + 0.5),
        "alone": (words["alone"] + hint) / (words["alone"] + words["plain"] + 0.5),
        "weight": word_weights(words["count"].to_numpy()),
        "leads": share("leads", words["capitals"], 1),
        "joins_next": share("joins_next", words["joins_next"] + words["parts_next"], 2),
        "joins_previous": share("joins_previous", words["joins_previous"] + words["parts_previous"], 2),
        "bridges": share("bridges", words["bridges"] + words["separates"], 3),
    }
    return {
        "word_keys": np.append(np.uint64(0), words["key"]),
        "words": pack("words", {name: np.append(UNKNOWN_WORD[name], columns[name]) for name in columns}),
    }


def named_candidates(
    entities: Entities, titles: Sequence[str], popularity: NDArray, word_keys: NDArray, words: NDArray
) -> pd.DataFrame:
    """The candidates that titles, redirects and surnames give."""
    redirects = np.fromiter(entities.redirects.values(), dtype=np.int64)
    frame = title_aliases([*titles, *entities.redirects], np.append(np.arange(len(titles)), redirects))

    known = np.flatnonzero(popularity >= _MIN_LINKS_FOR_GUESS)
    parts = [(at, titles[at].split("_")) for at in known.tolist()]
    people = [(at, name) for at, name in parts if 2 <= len(name) <= 3 and all(map(_is_name_word, name))]
    first, last = (
        words[sc.find(word_keys, np.array([sc.word_key(name[at]) for _, name in people], dtype=np.uint64))]
        for at in (0, -1)
    )
    surnames = describe_names([name[-1] for _, name in people])[["alias", "upper"]]
    surnames = surnames.assign(entity=np.array([at for at, _ in people], dtype=np.uint32), origin=SURNAME)
    given = (first["alone"] > FULL / 4) & (first["leads"] > FULL / 2) & (last["capital"] > FULL / 2)
    given &= surnames["alias"].to_numpy() > 0
    return pd.concat([frame, surnames[given]]).sort_values("origin").drop_duplicates(["alias", "entity"])


def _is_name_word(word: str) -> bool:
    return word.istitle() and word.rstrip(".").isalpha()


def candidate_frame(
    anchors: pd.DataFrame, named: pd.DataFrame, usage: pd.DataFrame | None, known: NDArray[np.bool_]
) -> pd.DataFrame:
    """Join all that is known about each pair of an alias and a `known` entity."""
    pair = ["alias", "entity"]
    frame = add_up(anchors.drop(columns="held_out"), pair)
    frame = frame.merge(named.rename(columns={"upper": "upper_title"}), on=pair, how="outer")
    frame = frame[known[frame["entity"]]]
    if usage is None:
        frame = frame.assign(support=0, determined=0, attributive=0, pages=0)
    else:
        usage = add_up(usage.drop(columns="held_out"), pair)
        pages = usage.loc[usage["entity"] < 0, ["alias", "support"]].rename(columns={"support": "pages"})
        frame = frame.merge(usage, on=pair, how="left").merge(pages, on="alias", how="left")
    frame = frame.astype({name: np.float32 for name in frame if name not in pair}).fillna(0)
    frame["origin"] += LISTED * (frame["listed"] > 0)

    # An alias with few links borrows from the entity's other aliases.
    entity_links = np.bincount(frame["entity"], frame["links"], minlength=len(known))
    for name, usual, strength in (("lower", 0.0, 0.5), ("determined", 0.2, 3), ("attributive", 0.1, 3)):
        entity_share = (np.bincount(frame["entity"], frame[name], len(known)) + usual) / (entity_links + 1)
        frame[name] = (frame[name] + strength * entity_share[frame["entity"]]) / (frame["links"] + strength)
    frame["upper"] = (frame["upper"] + 0.1 * frame["upper_title"]) / (frame["links"] + 0.1)
    # For a name in wide use, a guess from a title or a list must be borne out by some page.
    guessed = (frame["origin"].to_numpy(dtype=int) & TITLE == 0) & (frame["links"] + frame["support"] == 0)
    guessed &= (frame["origin"] == SURNAME) | (entity_links[frame["entity"]] < _MIN_LINKS_FOR_GUESS)
    # Nor does one editor's [[United States|Federal]] make that the meaning of a common word.
    stray = (frame["origin"] == 0) & (frame["links"] < np.minimum(frame["pages"] / 30, 4))
    if usage is not None:
        frame = frame[~(guessed & (frame["pages"] >= 5)) & ~stray]
    return frame.drop(columns=["listed", "upper_title"])


def count_usage(
    reading: Reading,
    links: Links,
    targets: NDArray,
    subjects: NDArray,
    pages: Sequence[Page],
    held_out: NDArray,
    tables: Tables,
) -> pd.DataFrame:
    """Count the pages that use each alias (under entity -1), and those that also link to each candidate.

    That is evidence which links alone lack: editors link "Bill Clinton", and then write "Clinton".
    """
    tokens = reading.tokens
    names = spot(reading, tables)
    uses = np.unique(((tokens.owners[names.firsts] << 32) + names.aliases)[names.aliases > 0])
    uses = uses[~np.array([page.disambiguates for page in pages], dtype=bool)[uses >> 32]]
    owners, aliases = uses >> 32, uses & 0xFFFFFFFF
    positions, of = sc.ranges(*tables.candidate_ranges(aliases))
    entities = tables.candidates["entity"][positions].astype(np.int64)
    supported = np.isin((owners[of] << 32) + entities, page_entities(links, targets, subjects))
    determined, attributive = cues(reading, tables, links.firsts, links.stops)

    def rows(keys: NDArray, entity: NDArray | int, owner: NDArray, **counts: NDArray | int) -> pd.DataFrame:
        columns = {"alias": keys, "entity": entity, "held_out": held_out[owner]}
        return pd.DataFrame(columns | {"support": 0, "determined": 0, "attributive": 0} | counts)

    keys, link_keys = tables.alias_keys[aliases], tokens.phrase_keys(links.firsts, links.stops)
    frames = [
        rows(keys, -1, owners, support=1),
        rows(keys[of], entities, owners[of], support=1)[supported],
        rows(link_keys, targets, links.owners, determined=determined * 1, attributive=attributive * 1)[
            (targets >= 0) & (determined | attributive)
        ],
    ]
    return add_up(pd.concat(frames), USAGE_KEYS)


def page_entities(links: Links, targets: NDArray, subjects: NDArray) -> NDArray[np.int64]:
    """Pairs of a page and an entity that it links to or is about, each packed in one number."""
    return np.append((links.owners << 32) + targets, (np.arange(len(subjects)) << 32) + subjects)
