"""Read the estimators' parameters for the amortized solver, and run it."""

import math
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import torch
from sklearn.utils import check_scalar

from sktopic._core.corpus import Census
from sktopic._core.em import Solver
from sktopic._core.neural.attention import AttendingTopics
from sktopic._core.neural.citations import Citations
from sktopic._core.neural.fitting import (
    as_corpus,
    as_one_block,
    describe_fit,
    split_for_validation,
    vectors_from_counts,
)
from sktopic._core.neural.layers import Draws
from sktopic._core.neural.starts import Architecture, at_random, from_em
from sktopic._core.neural.training import Schedule, Trainer
from sktopic._core.topics import Embedding
from sktopic.models.parameters import auto_or_number, is_auto
from sktopic.models.training import Training

if TYPE_CHECKING:
    from sktopic.models.etm import EmbeddedTopicModel


@dataclass
class NetworkSettings:
    """The estimators' parameters of the same names, with ``"auto"`` filled in."""

    hidden_size: int
    batch_size: int
    learning_rate: float
    validation_fraction: float
    n_iter_no_change: int | None

    def __post_init__(self) -> None:
        check_scalar(self.hidden_size, "hidden_size", Integral, min_val=1)
        check_scalar(self.batch_size, "batch_size", Integral, min_val=1)
        if not (isinstance(self.learning_rate, Real) and 0 < self.learning_rate < math.inf):
            raise ValueError(
                f"learning_rate must be 'auto' or a positive number, not {self.learning_rate!r}."
            )
        auto_or_number(self.validation_fraction, "validation_fraction", below=1)
        if self.n_iter_no_change is not None:
            check_scalar(self.n_iter_no_change, "n_iter_no_change", Integral, min_val=1)


OURS = NetworkSettings(128, 256, 0.005, 0.03, 3)
PUBLISHED = NetworkSettings(800, 1000, 0.005, 0.05, None)
PUBLISHED_DSNTM = replace(PUBLISHED, batch_size=512, learning_rate=0.0006)
SHARED_RATE_AFTER_EM = 0.1
"""EM's topics are nearly right, and full steps would shake them about."""


def given_settings(model: "EmbeddedTopicModel") -> dict[str, Any]:
    values = {field.name: getattr(model, field.name) for field in fields(NetworkSettings)}
    return {name: value for name, value in values.items() if not is_auto(value)}


def network_settings(model: "EmbeddedTopicModel") -> NetworkSettings:
    published = PUBLISHED_DSNTM if model._has_attention() else PUBLISHED
    return replace(published if model.preset == "published" else OURS, **given_settings(model))


@torch.inference_mode(False)
@torch.enable_grad()
def fit_network(model: "EmbeddedTopicModel", training: Training) -> Solver:
    """Start a network, train it, and return the outcome in the form that EM gives."""
    corpus, census, data, rng = training.corpus, training.census, training.data, training.rng
    settings = network_settings(model)
    published, attention = model.preset == "published", model._has_attention()
    whole = as_one_block(corpus)
    for_training, for_validation = split_for_validation(whole, settings.validation_fraction, rng)
    documents, validation = whole.subset(for_training), whole.subset(for_validation)
    citations = None
    if data.citations is not None:
        kept = for_training.numpy(force=True)
        citations = Citations(data.citations[kept][:, kept], documents)

    # The start must not see the validation documents either, or they would flatter it.
    kept_documents = as_corpus(documents)
    seen = replace(kept_documents.total(Census.of), term_counts=census.term_counts)
    width, draws = int(settings.hidden_size), Draws(rng, whole.device)
    architecture = Architecture(width, attention, model._trains_embeddings())
    em_settings = model._settings(training)
    if published:
        given, vectors = model._term_vectors(training), vectors_from_counts(kept_documents, seen, rng)
        embedding = Embedding.start(
            given(vectors) if given else vectors, census.term_counts, em_settings.n_topics + 1
        )
        share = em_settings.background_share or 0.0
        start = at_random(embedding, share, documents, architecture, model._walks(whole.device), draws)
    else:
        solver = model._solve_by_em(
            replace(training, corpus=kept_documents, census=seen, report=lambda _: None)
        )
        start = from_em(solver.fit, documents, architecture, model._walks(whole.device), draws)

    schedule = Schedule(
        batch_size=int(settings.batch_size),
        learning_rate=float(settings.learning_rate),
        shared_rate=1.0 if published else SHARED_RATE_AFTER_EM,
        anneal=published and attention,
        max_epochs=model.max_iter,
        patience=settings.n_iter_no_change,
        tol=model.tol,
    )
    trainer = Trainer(start.network, documents, citations, schedule, rng)
    converged = trainer.run(as_corpus(validation), training.report)
    if isinstance(topics := getattr(start.network.latents, "topics", None), AttendingTopics):
        model.topic_dependencies_ = topics.dependencies().numpy(force=True)
    fit, em_settings.max_iter = describe_fit(start, corpus, census), model.max_iter
    return Solver(corpus, em_settings, fit, history=trainer.history, converged=converged)
