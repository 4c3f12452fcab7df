"""Variational EM on the non-zero counts: the one solver behind ETM, ELDA and DynamicETM."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from sktopic._core.background import separate_background
from sktopic._core.calibration import calibrate, first_strength, fraction_to_hold_back
from sktopic._core.clusters import cluster_counts
from sktopic._core.corpus import Census, Corpus, forget
from sktopic._core.drift import PeriodCounts
from sktopic._core.expectation import Statistics, expect
from sktopic._core.mixture import Mixture
from sktopic._core.proportions import Prior
from sktopic._core.repair import repaired
from sktopic._core.sketch import Usage, learn_sketch, seed_directions
from sktopic._core.tensors import add, shares
from sktopic._core.topics import Embedding, smoothed, steered

SKETCH_WIDTH = 64
EXPLORING_PASSES = 6
"""The first passes, without a background and with small counts discounted."""
DISCOUNT = 8
"""In average cells."""
MAX_REPAIRS = 2
ROUGH = 5
"""How many times the tolerance will do, for a stage that another follows."""


@dataclass
class Settings:
    n_topics: int
    prior_type: type[Prior]
    strength: float | None
    """Of the embeddings, in tokens; None sets it from the data."""
    background_share: float | None
    seeds: list[list[int]]
    max_iter: int
    tol: float
    report: Callable[[float], None]
    """Called after each pass with the training perplexity."""


@dataclass
class Fit:
    """A model, with all that is needed to go on fitting it."""

    mixture: Mixture
    embedding: Embedding
    strength: float
    statistics: Statistics
    term_counts: Tensor
    usage: Usage | None = None
    """What the term vectors were learned from, unless they were given."""
    half: PeriodCounts | None = None
    """With drift, the counts of half of the documents, by which its variances are chosen."""


@dataclass
class Solver:
    """Runs passes over a corpus, and keeps ``fit`` up to date. It never edits a tensor that it was given."""

    corpus: Corpus
    settings: Settings
    fit: Fit
    held_back: float = 0.0
    discount: float = 0.0
    """Counts below this are mostly ignored. Else a document's own rare words hold it in its first topic."""
    past: Statistics | None = None
    """From documents that are no longer at hand."""
    n_updates: int = 1
    """Of each document, in each pass."""
    history: list[dict[str, float]] = field(default_factory=list)
    converged: bool = False

    def run(self, tolerance: float, max_passes: float = math.inf, reserve: int = 0) -> None:
        """Pass over the corpus until the log-likelihood per token gains less than ``tolerance``.

        ``reserve`` passes of the allowance are left for later stages.
        """
        previous, self.converged = -math.inf, False
        for _ in range(int(min(max_passes, self.settings.max_iter - reserve - len(self.history)))):
            statistics, log_likelihood = self.corpus.total(
                expect, self.fit.mixture, self.held_back, self.n_updates
            )
            current = log_likelihood / float(statistics.counts.sum())
            self.maximise(add(self.past, statistics))
            self.history.append({"perplexity": math.exp(-current)})
            self.settings.report(math.exp(-current))
            if current - previous < tolerance:
                self.converged = True
                return
            previous = current

    def maximise(self, statistics: Statistics, n_steps: int = 1) -> None:
        """The M step."""
        fit = self.fit
        counts = steered(statistics.counts, self.settings.seeds)
        # Embeddings that speak alone must follow the counts more closely than a mere prior.
        embedding = fit.embedding.improved(counts, n_steps * 3 if math.isinf(fit.strength) else n_steps)
        mean = shares(statistics.proportions + 1, 0)[None]
        if self.discount:
            counts = counts.square().div_(counts + self.discount)
        topics = smoothed(counts, embedding.topics, fit.strength)
        mixture = Mixture(topics, fit.mixture.prior.refitted(mean, statistics.prior_moments))
        self.fit = replace(fit, mixture=mixture, embedding=embedding, statistics=statistics)

    def calibrate(self, unseen: float) -> None:
        """Set the priors by this fraction of the documents, which the fit must not have learned from."""
        fit, prior = self.fit, self.fit.mixture.prior
        counts, embedded = steered(fit.statistics.counts, self.settings.seeds), fit.embedding.topics
        for_concentration, for_strength = calibrate(
            self.corpus, fit.mixture, counts, embedded, fit.strength, unseen
        )
        strength = fit.strength * for_strength if self.settings.strength is None else self.settings.strength
        prior = replace(prior, concentration=prior.concentration * for_concentration)
        topics = fit.mixture.topics if fit.mixture.drift else smoothed(counts, embedded, strength)
        self.fit = replace(fit, mixture=replace(fit.mixture, topics=topics, prior=prior), strength=strength)

    def replace_counts(self, counts: Tensor) -> None:
        """Take an M step on counts that were rearranged between the topics."""
        self.maximise(replace(self.fit.statistics, counts=counts), n_steps=2)


def fit_topics(
    corpus: Corpus,
    census: Census,
    settings: Settings,
    term_vectors: Callable[[Tensor], Tensor] | None,
    rng: np.random.Generator,
) -> Solver:
    """Fit static topics roughly, set their priors, and return the solver for the last passes.

    ``term_vectors``, if any, is given the vectors learned from the corpus, and returns those to use instead.
    """
    solver = _start(corpus, census, settings, term_vectors, rng)
    solver.discount = DISCOUNT * float(census.term_counts.sum()) / census.n_cells
    solver.run(-math.inf, EXPLORING_PASSES, reserve=1)
    solver.discount = 0
    counts, share = separate_background(solver.fit.statistics.counts, settings.background_share)
    solver.fit.mixture.prior.background_share = share
    solver.replace_counts(counts)
    solver.run(ROUGH * settings.tol, reserve=1)

    for _ in range(MAX_REPAIRS):
        fit = solver.fit
        mended = repaired(fit.statistics.counts, fit.mixture.topics, fit.embedding, len(settings.seeds))
        if mended is None or not solver.converged:
            break
        corpus.total(forget)
        solver.replace_counts(mended)
        solver.run(ROUGH * settings.tol, reserve=1)

    solver.calibrate(solver.held_back)
    solver.held_back = 0
    return solver


def _start(
    corpus: Corpus,
    census: Census,
    settings: Settings,
    term_vectors: Callable[[Tensor], Tensor] | None,
    rng: np.random.Generator,
) -> Solver:
    n_topics, held_back = settings.n_topics, fraction_to_hold_back(census)
    width = min(max(SKETCH_WIDTH, 8 * math.ceil(n_topics / 8)), 2 * SKETCH_WIDTH)
    sketch, usage = learn_sketch(corpus, census, width, held_back, rng)
    anchors = seed_directions(corpus, sketch, settings.seeds)
    clusters = cluster_counts(corpus, census, sketch, anchors, n_topics, held_back, rng)
    corpus.total(forget)

    counts = steered(torch.nn.functional.pad(clusters, (1, 0)), settings.seeds)
    vectors = term_vectors(usage.term_vectors) if term_vectors else usage.term_vectors
    embedding = Embedding.start(vectors, census.term_counts, n_topics + 1).improved(counts, 2)
    strength = first_strength(census, n_topics) if settings.strength is None else settings.strength
    # A cluster's zeros are accidents of the sample, and EM could never move a probability off zero.
    topics = torch.lerp(smoothed(counts, embedding.topics, strength), embedding.bias.exp(), 0.2)
    prior = settings.prior_type.start(n_topics, topics)
    statistics = Statistics(counts, prior.mean[0], None)
    fit = Fit(
        Mixture(topics, prior),
        embedding,
        strength,
        statistics,
        census.term_counts,
        None if term_vectors else usage,
    )
    return Solver(corpus, settings, fit, held_back)
