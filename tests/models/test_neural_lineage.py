"""DSNTM's dependencies between topics, and the citations that guide them."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch

from sktopic import DynamicETM
from sktopic.models.lineage import strongest

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

EXPERIMENT = runpy.run_path(Path(__file__).parents[2] / "examples" / "benchmarks" / "lineage.py")
TOPICS, COUNTS, TIMES, CITATIONS = EXPERIMENT["planted_lineage"](0)


def attending(n_components=5, **settings):
    return DynamicETM(
        n_components, **{"dynamics": "attention", "period": 1, "max_iter": 2, "random_state": 0} | settings
    )


@pytest.mark.parametrize("cited", [False, True])
def test_a_new_topic_draws_on_its_parent(cited):
    parent, _, other = EXPERIMENT["attention_at_birth"](0, cited, max_iter=4)
    assert parent > 0.4 and other < 0.05


def test_citations_reveal_a_dependency_that_the_words_do_not():
    subjects = (COUNTS @ np.log(TOPICS + 1e-4).T).argmax(axis=1)
    citations = sp.csr_array(np.outer(subjects == 1, subjects == 2))
    shares = []
    for given in (None, citations):
        model = attending(max_iter=30)
        model.fit(COUNTS, timestamps=TIMES, citations=given)
        citing, cited = (TOPICS[1:3] @ np.log(model.components_).T).argmax(axis=1)
        shares.append(model.topic_dependencies_[-1, citing, :, cited].sum())
    assert shares[0] < 0.05 and shares[1] > 0.8


def test_dependencies_are_shares_of_the_past_also_after_merging():
    model = attending().fit(COUNTS, timestamps=TIMES)
    for fitted in (model, model.reduce_topics(3)):
        table, n_topics = fitted.topic_dependencies_, fitted.n_components
        assert table.shape == (6, n_topics, 6, n_topics)
        np.testing.assert_allclose(table[1:].sum(axis=(2, 3)), 1, rtol=1e-5)
        assert not np.triu(table.sum(axis=(1, 3))).any()
    model.set_params(dynamics="random_walk").fit(COUNTS, timestamps=TIMES)
    with pytest.raises(ValueError, match="dynamics='attention'"):
        model.strongest_dependencies()


def test_table_of_merges_and_branches():
    table = np.zeros((3, 2, 3, 2))
    table[1, :, 0] = [[0.5, 0.5], [0, 1]]
    table[2, :, :2] = [[[0.4, 0], [0.6, 0]], [[0.1, 0.2], [0.3, 0.4]]]
    prevalence = np.array([[0.5, 0.5], [0.1, 0.9], [0.5, 0.5]])
    found = strongest(table, prevalence, pd.Index([1990, 2000, 2010]), n=5)
    assert " ".join(found) == "source_period source_topic period topic strength merge_share branch_share"
    expected = [[2000, 0, 2010, 1, 0.2, 0.4, 0.2 / 0.7], [1990, 1, 2000, 0, 0.05, 0.5, 0.05 / 0.95]]
    np.testing.assert_allclose(found, expected)


def test_citations_stay_sparse_and_on_the_device():
    # Dense, these would be 3.6 billion entries.
    n, rng = 60_000, np.random.default_rng(0)
    counts = sp.csr_array((np.ones(n), (np.arange(n), rng.integers(30, size=n))))
    citations = sp.coo_array(
        (np.ones(5 * n), (np.repeat(np.arange(n), 5), rng.integers(n // 2, size=5 * n))), (n, n)
    )
    model = attending(2, max_iter=1, hidden_size=4, batch_size=20_000, background=0)
    with torch.device("meta"):
        proportions = model.fit_transform(counts, timestamps=np.arange(n) // (n // 2), citations=citations)
    assert np.isfinite(proportions).all()


@pytest.mark.parametrize(
    ("citations", "message"),
    [
        (CITATIONS.tocsr()[:100], r"shape \(100, 900\)"),
        (CITATIONS.tocsr()[:100, :100], "900 documents"),
        (CITATIONS.toarray(), "sparse"),
        (-CITATIONS.tocsr(), "negative"),
        (CITATIONS.T, "d cites e"),
    ],
)
def test_unusable_citations_are_refused(citations, message):
    with pytest.raises(ValueError, match=message):
        attending().fit(COUNTS, timestamps=TIMES, citations=citations)


def test_citations_need_attention():
    with pytest.raises(ValueError, match="dynamics='attention'"):
        DynamicETM(2).fit(COUNTS, timestamps=TIMES, citations=CITATIONS)


def test_too_many_periods_are_refused():
    with pytest.raises(ValueError, match="longer period"):
        attending().fit(COUNTS, timestamps=np.arange(len(COUNTS)))
