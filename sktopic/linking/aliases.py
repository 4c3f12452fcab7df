"""Turning titles and counted names into the alias tables. Both builders use this."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sktopic.linking import scanning as sc
from sktopic.linking.ranking import prior_weights
from sktopic.linking.tables import SHORTENED, TITLE, pack
from sktopic.linking.titles import unqualified

_NAMES_AT_ONCE = 20_000
_MAX_CANDIDATES = 12
# "Paris, Texas", "Amazon.com" and "Apple Inc."
_ADDITION = re.compile(r", .*|(?<=\w{3})\.[a-z]{2,3}$| (?:Inc|Corp|Corporation|Ltd|plc|AG|S\.A|GmbH)\.?$")


def describe_names(names: Sequence[str]) -> pd.DataFrame:
    """Each name's key as an `alias` (0 if it is none), and whether it is `lower` or `upper` case."""
    keys = [sc.name_keys(names[at : at + _NAMES_AT_ONCE]) for at in range(0, len(names) + 1, _NAMES_AT_ONCE)]
    # The tokenizer would reduce "C++" to "C". Numbers and names with an aside in brackets are no aliases.
    usable = [not name.endswith(("+", "#", ")")) and any(map(str.isalpha, name)) for name in names]
    return pd.DataFrame(
        {
            "alias": np.concatenate(keys) * np.array(usable, dtype=bool),
            "lower": np.array([name.islower() for name in names], dtype=bool),
            "upper": np.array([name.isupper() for name in names], dtype=bool),
        }
    )


def title_aliases(titles: Sequence[str], entities: NDArray) -> pd.DataFrame:
    """The aliases that titles give, whole and shortened, with their `entity` and `origin`."""
    frames = []
    for at in range(0, len(titles) + 1, _NAMES_AT_ONCE):
        rows = []
        for title, entity in zip(titles[at : at + _NAMES_AT_ONCE], entities[at:], strict=False):
            name = unqualified(title)
            rows.append((name, entity, TITLE if len(name) == len(title) else SHORTENED))
            if (short := _ADDITION.sub("", name)) != name:
                rows.append((short, entity, SHORTENED))
        frame = pd.DataFrame(rows, columns=["name", "entity", "origin"])
        names = describe_names(frame.pop("name").tolist())
        frames.append(frame.astype(np.uint32).assign(alias=names["alias"], upper=names["upper"]))
    frame = pd.concat(frames, ignore_index=True)
    return frame[frame["alias"] > 0]


def alias_tables(candidates: pd.DataFrame, popularity: NDArray) -> dict[str, NDArray]:
    """Make the alias and candidate tables from a frame with `alias`, `pages` and the candidates' columns."""
    entities = candidates["entity"].to_numpy()
    weights = prior_weights(
        candidates["links"].to_numpy(), candidates["support"].to_numpy(), popularity[entities]
    )
    order = np.lexsort((entities, -weights, candidates["alias"].to_numpy()))
    keys, firsts, sizes = np.unique(
        candidates["alias"].to_numpy()[order], return_index=True, return_counts=True
    )
    sizes = np.minimum(sizes, _MAX_CANDIDATES)
    pages = candidates["pages"].to_numpy()[order[firsts]]
    kept = order[sc.ranges(firsts, firsts + sizes)[0]]
    return {
        "alias_keys": np.append(np.uint64(0), keys.astype(np.uint64)),
        "aliases": pack("aliases", {"stop": np.append(0, sizes.cumsum()), "pages": np.append(0, pages)}),
        "candidates": pack(
            "candidates", {name: column.to_numpy()[kept] for name, column in candidates.items()}
        ),
    }
