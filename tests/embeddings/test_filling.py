import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sktopic.embeddings import fill_in


@pytest.mark.parametrize("n_dimensions", [1, 30])
def test_recovers_a_planted_linear_map(n_dimensions):
    rng = np.random.default_rng(0)
    corpus = rng.normal(size=(300, 10))
    planted = (corpus @ rng.normal(size=(10, n_dimensions)) + 5).astype(np.float32)
    found = np.arange(300) % 3 > 0
    given = planted * found[:, None]

    filled = fill_in(given, found, corpus)

    assert_array_equal(filled[found], planted[found])
    assert_allclose(filled, planted, atol=0.01)
    assert not given[~found].any()


@pytest.mark.parametrize("n_found", [0, 1, 2, 10, 200])
@pytest.mark.parametrize("n_dimensions", [10, 50])
def test_keeps_scale_and_themes_when_the_vectors_found_teach_nothing(n_found, n_dimensions):
    rng = np.random.default_rng(0)
    themes = np.arange(400) % 4
    corpus = rng.normal(size=(4, 20))[themes] + 0.3 * rng.normal(size=(400, 20))
    found = np.arange(400) < n_found
    given = 100 * rng.normal(size=(400, n_dimensions)) * found[:, None]

    filled, themes = fill_in(given, found, corpus)[~found], themes[~found]

    usual_length = np.linalg.norm(given[found], axis=1).mean() if n_found else 1
    assert 0.6 < np.linalg.norm(filled, axis=1).mean() / usual_length < 1.4
    centres = np.array([filled[themes == theme].mean(axis=0) for theme in range(4)])
    assert (np.linalg.norm(filled[:, None] - centres, axis=2).argmin(axis=1) == themes).mean() > 0.95


def test_constant_corpus_vectors_give_the_mean():
    found = np.arange(30) < 20
    filled = fill_in(np.full((30, 3), 2.0) * found[:, None], found, np.zeros((30, 5)))
    assert_allclose(filled, 2, atol=1e-5)
