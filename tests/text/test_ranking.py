import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sktopic.text.ranking import highest


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 0.5, 2.0]), max_size=20), st.integers(1, 25))
def test_agrees_with_a_stable_sort_of_the_finite_scores(scores, n):
    finite = [position for position, score in enumerate(scores) if score > -np.inf]
    expected = sorted(finite, key=lambda position: -scores[position])[:n]
    assert highest(np.array(scores), n).tolist() == expected
