"""One call of ``fit`` or ``partial_fit``: what it works on, what it shows, and what it leaves if it fails."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from tqdm.auto import tqdm

from sktopic._core.corpus import Census, Corpus
from sktopic._core.em import Solver
from sktopic._core.repair import redundant_topics
from sktopic.models.inputs import Description


@dataclass
class Training:
    corpus: Corpus
    census: Census
    data: Description
    report: Callable[[float], None]
    """Takes the perplexity after each pass."""
    rng: np.random.Generator
    fresh: bool
    """False if an earlier fit goes on."""
    partial: bool
    """Whether more batches may follow, so that settling on this one would only overfit it."""


@contextmanager
def progress(name: str, shown: bool) -> Iterator[Callable[[float], None]]:
    with tqdm(desc=name, unit=" passes", disable=not shown) as bar:

        def report(perplexity: float) -> None:
            bar.set_postfix_str(f"perplexity {perplexity:,.1f}", refresh=False)
            bar.update()

        yield report


@contextmanager
def all_or_nothing(*estimators: Any) -> Iterator[None]:
    """Put the estimators back as they were if the block fails or is interrupted."""
    before = [dict(vars(estimator)) for estimator in estimators]
    try:
        yield
    except BaseException:
        for estimator, attributes in zip(estimators, before, strict=True):
            estimator.__dict__ = attributes
        raise


def warn_of_faults(solver: Solver, partial: bool) -> None:
    settings = solver.settings
    if not solver.converged and not partial:
        warnings.warn(
            f"The fit had not settled after max_iter={settings.max_iter} passes. Raise max_iter or tol.",
            ConvergenceWarning,
            stacklevel=4,
        )
    if copies := redundant_topics(solver.fit.mixture.topics[:, 1:]):
        warnings.warn(
            f"{len(copies)} of the {settings.n_topics} topics are near copies of others, such as "
            f"{copies[0][0]} and {copies[0][1]}. The data does not support so many: lower n_components.",
            stacklevel=4,
        )
