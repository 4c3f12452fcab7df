"""Every release must open what each earlier one saved, and give the same results."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sktopic
from sktopic.models import unwrap

FIXTURES = Path(__file__).parent / "fixtures"


def test_this_release_has_its_fixtures():
    assert list((FIXTURES / sktopic.__version__).glob("*.sktopic")), "Run tests/storage/fixtures/write.py."


@pytest.mark.parametrize(
    "file", sorted(FIXTURES.glob("*/*.sktopic")), ids=lambda f: f"{f.parent.name}-{f.stem}"
)
def test_saved_model_opens_and_gives_the_same_results(file):
    record = json.loads((file.parent / "expected.json").read_text(encoding="utf-8"))
    expected = record["models"][file.stem]
    documents = pd.DataFrame(record["documents"])[expected["columns"]]

    estimator = sktopic.load(file)

    np.testing.assert_allclose(estimator.transform(documents), expected["proportions"], atol=1e-3)
    assert estimator.score(documents) == pytest.approx(expected["score"], rel=1e-3)
    assert unwrap(estimator).model.top_terms(5) == expected["top_terms"]
