"""Corpora with planted themes, shared by all tests."""

import numpy as np
import pandas as pd
import pytest

THEMES = [
    (
        "wheat harvest grain farmer crop soil barley tractor orchard cattle drought irrigation "
        "fertilizer pasture seed acre livestock dairy corn plough",
        ["Canada", "Australia"],
    ),
    (
        "treaty missile summit diplomat ceasefire embassy border alliance troops sanction "
        "negotiation weapon disarmament ambassador peace army warhead truce envoy conflict",
        ["the Soviet Union", "the United Nations"],
    ),
    (
        "software computer processor keyboard compiler network database server browser laptop "
        "algorithm memory program internet hardware screen printer password download chip",
        ["Microsoft", "IBM"],
    ),
]
FILLERS = ["the", "and", "of", "with", "for", "in"]


def write_document(rng, theme):
    words, names = THEMES[theme][0].split(), THEMES[theme][1]
    weights = 1 / np.arange(3, len(words) + 3)
    sentences = []
    for _ in range(4):
        chosen = rng.choice(words, size=8, p=weights / weights.sum())
        first, second = rng.choice(FILLERS, size=2)
        ending = f" in {rng.choice(names)}" if rng.random() < 0.5 else ""
        sentences.append(" ".join(["The", *chosen[:3], first, *chosen[3:6], second, *chosen[6:]]) + ending)
    return ". ".join(sentences) + "."


@pytest.fixture
def themes():
    """The theme of each of ``texts``: 0 is farming, 1 diplomacy and 2 computing."""
    return np.arange(300) % 3


@pytest.fixture(scope="session")
def texts():
    """300 documents; document ``i`` is on theme ``i % 3``. Shared between tests, so never change it."""
    rng = np.random.default_rng(0)
    return [write_document(rng, row % 3) for row in range(300)]


@pytest.fixture(scope="session")
def dated_frame(texts):
    """``texts`` with sorted dates, 60 in each year from 2001 to 2005. Shared, so never change it."""
    dates = [pd.Timestamp(2001 + row // 60, 1, 1) + pd.Timedelta(days=6 * (row % 60)) for row in range(300)]
    return pd.DataFrame({"text": texts, "date": dates})
