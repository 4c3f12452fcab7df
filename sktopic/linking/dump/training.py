"""Learning the ranker from the links of pages that the statistics have not seen."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from sktopic.linking import scanning as sc
from sktopic.linking.dump.counting import locate_links, title_keys
from sktopic.linking.dump.entities import EntityIndex
from sktopic.linking.dump.statistics import page_entities
from sktopic.linking.dump.wikitext import Page
from sktopic.linking.ranking import (
    DEFAULT_WEIGHTS,
    Candidates,
    default_ranker,
    describe,
    logits,
    probabilities,
)
from sktopic.linking.spotting import read, spot
from sktopic.linking.tables import Tables

_PASSAGE_LENGTHS = (150, 400, 1_000, 2_500)  # In characters: users link sentences as well as articles.
_MIN_EXAMPLES = 2_000
_HIDDEN_UNITS = 16
_PENALTY = 40.0
_PRIOR_FLATTENING = 0.4
# Editors leave many real names unlinked, so a missing link is weaker evidence than a link.
_UNLINKED_WEIGHT = 0.1


def examples(
    pages: Sequence[Page], entities: EntityIndex, tables: Tables
) -> tuple[Candidates, NDArray, NDArray]:
    """The candidates of the names on some pages, which of them are right, and each name's weight."""
    passages, page_of = _passages(pages)
    tokens = sc.scan([passage.text for passage in passages])
    reading, links = read(tokens, tables), locate_links(passages, tokens)
    targets = entities.lookup(title_keys(links.titles))
    names = spot(reading, tables)
    names = names.select(names.aliases > 0)
    found = describe(reading, names, tables)
    name_pages, link_pages = page_of[tokens.owners[names.firsts]], page_of[links.owners]

    # A name means what it is linked to on its page. Failing that, it means its likeliest candidate
    # among the entities that the page links to or is about.
    link_aliases = sc.find(tables.alias_keys, tokens.phrase_keys(links.firsts, links.stops))
    answers = dict(zip(((link_pages << 32) + link_aliases).tolist(), targets.tolist(), strict=True))
    uses = (name_pages << 32) + names.aliases
    answer = np.array([answers.get(use, -2) for use in uses.tolist()], dtype=np.int64)
    subjects = entities.lookup(title_keys([page.title for page in pages]))
    on_page = np.isin(
        (name_pages[found.names] << 32) + found.entities,
        page_entities(links._replace(owners=link_pages), targets, subjects),
    )
    implied = np.flatnonzero(on_page & (answer == -2)[found.names])[::-1]
    answer[found.names[implied]] = found.entities[implied]

    _, use_of, repeats = np.unique(uses, return_inverse=True, return_counts=True)
    weights = np.where(answer == -2, _UNLINKED_WEIGHT, 1) / repeats[use_of]
    right = found.entities == answer[found.names]
    # Other texts do not share Wikipedia's favourite meanings, so rare meanings count for more.
    log_priors = found.features[list(DEFAULT_WEIGHTS).index("prior"), right]
    weights[found.names[right]] *= np.exp(-_PRIOR_FLATTENING * np.maximum(log_priors, -4))
    return found, right, weights


def _passages(pages: Sequence[Page]) -> tuple[list[Page], NDArray[np.int64]]:
    passages: list[Page] = []
    page_of = []
    for number, page in enumerate(pages):
        start, links = 0, page.links[::-1]
        while start < len(page.text):
            length = _PASSAGE_LENGTHS[len(passages) % len(_PASSAGE_LENGTHS)]
            end = page.text.find("\n", start + length) + 1 or len(page.text)
            inside = []
            while links and links[-1][0] < end:
                first, last, title = links.pop()
                inside.append((first - start, last - start, title))
            passages.append(Page(page.title, page.text[start:end], inside))
            page_of.append(number)
            start = end
    return passages, np.array(page_of, dtype=np.int64)


def train_ranker(batches: Sequence[tuple[Candidates, NDArray, NDArray]]) -> dict[str, NDArray]:
    """Fit the network by maximum likelihood, or keep the default if there is too little to learn from."""
    default = default_ranker()
    total = sum(weights.sum() for _, _, weights in batches)
    if total < _MIN_EXAMPLES:
        return default
    n = len(default["linear"])
    # Standardised features make the optimiser converge several times sooner.
    sample = np.hstack([found.features[:, ::10] for found, _, _ in batches]).astype(np.float64)
    standardize = np.diag(1 / (sample.std(axis=1) + 0.1))
    standardize[:, 0] = -sample.mean(axis=1) * standardize.diagonal()
    standardize[0, 0] = 1

    def unpack(values: NDArray) -> dict[str, NDArray]:
        layers = values[_HIDDEN_UNITS:].reshape(-1, n) @ standardize
        return {
            "linear": default["linear"] + layers[0],
            "hidden": layers[1:],
            "output": values[:_HIDDEN_UNITS],
        }

    def objective(values: NDArray) -> tuple[float, NDArray]:
        ranker = {name: weights.astype(np.float32) for name, weights in unpack(values).items()}
        loss, gradient = _PENALTY * (values @ values) / 2, _PENALTY * values
        for found, right, weights in batches:
            log_odds, hidden = logits(ranker, found.features)
            log_odds, weight = log_odds.astype(np.float64), weights[found.names]
            normalizers = np.log1p(np.add.reduceat(np.exp(np.minimum(log_odds, 60)), found.starts))
            loss += weights @ normalizers - weight[right] @ np.minimum(log_odds[right], 60)
            error = (weight * (probabilities(log_odds, found) - right)).astype(np.float32)
            errors = np.vstack([error, ranker["output"][:, None] * (hidden > 0) * error])
            gradient = gradient + np.append(hidden @ error, errors @ found.features.T @ standardize.T)
        return loss / total, gradient / total

    start = np.random.default_rng(0).normal(scale=0.1, size=_HIDDEN_UNITS + (1 + _HIDDEN_UNITS) * n)
    return unpack(minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 150}).x)
