"""Export to pyLDAvis, keeping the model's topic numbers."""

import json
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sktopic._extras import require
from sktopic.inspection.analysis import as_either
from sktopic.inspection.report import write_page

# LDAvis's script takes 0 to mean "no topic", and so forgets a click on topic 0. These make it -1.
_COUNT_FROM_ZERO = {
    r"topic: 0,": "topic: -1,",
    r"vis_state\.topic = 0;": "vis_state.topic = -1;",
    r"(vis_state\.topic|value_new) > 0": r"\1 >= 0",
    r"Math\.min\(K, ": "Math.min(K - 1, ",
    r"Math\.max\(0, (\+value_old|vis_state\.topic)": r"Math.max(-1, \1",
    r"Math\.max\(1, value_new": "Math.max(0, value_new",
    r'topicInput\.value = "0"': 'topicInput.value = "-1"',
}


def to_pyldavis(estimator: Any, documents: Any = None, *, n: int = 30) -> Any:
    """Prepare a model for pyLDAvis, with topic ``k`` still numbered ``k``. Needs the ``pyldavis`` extra.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    documents : what the estimator's ``transform`` takes, optional
        The topics' sizes come from their tokens, or else from the training tokens.
    n : int, default=30
        Terms to show for a topic, at most 30.

    Returns
    -------
    pyLDAvis.PreparedData
        For ``pyLDAvis.display``, which loads its scripts from the internet. For a file that needs no
        network, use :func:`write_pyldavis`.
    """
    pyldavis = require("pyLDAvis", "pyldavis")
    topics, analysis = as_either(estimator, documents)
    if analysis is not None and analysis.filled.any():
        tokens = analysis.lengths @ analysis.proportions
    else:
        tokens = topics.shares * getattr(topics.model, "term_counts_", topics.model.components_).sum()
    tokens = tokens * (1 - topics.background_share)
    # pyLDAvis only sums the documents, so one that holds all their tokens gives the same result sooner.
    prepared = pyldavis.prepare(
        topic_term_dists=topics.components,
        doc_topic_dists=[tokens / tokens.sum()],
        doc_lengths=[tokens.sum()],
        vocab=topics.terms,
        term_frequency=tokens @ topics.components,
        R=n,
        lambda_step=0.05,
        mds=lambda _: topics.coordinates,
        plot_opts={"xlab": "", "ylab": ""},
        n_jobs=1,
        sort_topics=False,
        start_index=0,
    )
    return _prepared(*prepared)


def write_pyldavis(estimator: Any, documents: Any, path: str | os.PathLike[str]) -> Path:
    """Write the pyLDAvis view as one HTML file that needs no network. Needs the ``pyldavis`` extra.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    documents : what the estimator's ``transform`` takes, or None
    path : str or path
        An existing file is replaced, once the new one is complete.

    Returns
    -------
    pathlib.Path
    """
    prepared = to_pyldavis(estimator, documents)
    urls = require("pyLDAvis.urls", "pyldavis")
    d3, script, style = (
        Path(file).read_text(encoding="utf-8")
        for file in (urls.D3_LOCAL, urls.LDAVIS_LOCAL, urls.LDAVIS_CSS_LOCAL)
    )
    for pattern, replacement in _COUNT_FROM_ZERO.items():
        script = re.sub(pattern, replacement, script)
    return write_page(
        "ldavis.html", path, data=json.loads(prepared.to_json()), d3=d3, script=script, style=style
    )


def _prepared(*fields: Any) -> Any:
    return _prepared_class()(*fields)


@cache
def _prepared_class() -> type:
    class PreparedData(require("pyLDAvis", "pyldavis").PreparedData):  # type: ignore[misc]
        def __reduce__(self) -> tuple[Any, ...]:
            return _prepared, tuple(self)

        def to_dict(self) -> dict[str, Any]:
            data = super().to_dict()
            # The script takes this one column to count from 1, and would light up the wrong circles.
            data["token.table"]["Topic"] = np.add(data["token.table"]["Topic"], 1).tolist()
            return data

        def to_json(self) -> str:
            # pyLDAvis pastes this into a script element, which a term such as </script> would end.
            return super().to_json().replace("<", "\\u003c")

    return PreparedData
