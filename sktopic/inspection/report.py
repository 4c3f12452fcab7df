"""Write the report: one HTML file that holds its own style, script and data."""

import hashlib
import os
import re
from base64 import b64encode
from collections.abc import Hashable, Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from sktopic import __version__
from sktopic._files import atomic_path
from sktopic.inspection.analysis import Analysis, as_analysis
from sktopic.inspection.report_data import report_data
from sktopic.inspection.topics import Labels
from sktopic.linking import EntityLinker, KnowledgeBase

_SCRIPTS = ("elements.js", "charts.js", "topic.js", "search.js", "page.js")


def write_report(
    pipeline: Any,
    documents: Any,
    path: str | os.PathLike[str],
    *,
    title: str = "Topic report",
    labels: Labels | None = None,
    by: Hashable | ArrayLike = None,
    n_examples: int = 5,
    language: str | None = None,
) -> Path:
    """Write an interactive report on the topics of some documents, as one HTML file that needs no network.

    It has a topic map, each topic's terms, entities, timeline and example documents, and a search box.
    Of the documents it holds only the examples' excerpts, with their times and index labels.

    Parameters
    ----------
    pipeline : fitted model, pipeline or search, or an Analysis
    documents : what the pipeline's ``transform`` takes, or None with an Analysis
        Times give timelines. A bare model takes a matrix, so its report has no examples.
    path : str or path
        An existing file is replaced, once the new one is complete.
    title : str, default="Topic report"
    labels : dict or list of str, optional
        Your own names for some or all of the topics, such as ``{3: "Cold War"}``.
    by : column name or array-like of shape (n_documents,), optional
        Also show each topic's share in these groups, such as authors or products.
    n_examples : int, default=5
        Example documents for each topic. With 0 the report quotes no document.
    language : str, optional
        The Wikipedia that entities link to, such as ``"de"``. By default that of the linker's
        knowledge base, or English if the pipeline has no linker.

    Returns
    -------
    pathlib.Path
    """
    if n_examples < 0:
        raise ValueError(f"n_examples must be 0 or more, not {n_examples}.")
    analysis = as_analysis(pipeline, documents, labels)
    data = report_data(analysis, by, n_examples)
    data["wikipedia"] = _wikipedia(
        linked_language(analysis.topics.chain.steps) if language is None else language
    )
    style, script = read_template("report.css"), "\n".join(map(read_template, _SCRIPTS))
    summary = [
        topic | {"terms": [data["terms"][term[0]][0] for term in topic["terms"][:10]]}
        for topic in data["topics"]
    ]
    return write_page(
        "report.html",
        path,
        title=title,
        data=data,
        summary=summary,
        facts=_facts(analysis, data),
        has_entities=analysis.topics.is_entity.any(),
        model=type(analysis.topics.model).__name__,
        version=__version__,
        style=style,
        style_hash=_digest(style),
        script=script,
        script_hash=_digest(script),
    )


def read_template(name: str) -> str:
    return (files("sktopic.inspection") / "templates" / name).read_text(encoding="utf-8")


def write_page(template: str, path: str | os.PathLike[str], **values: Any) -> Path:
    """Fill a template, escaping every value that it does not mark as safe, and write it atomically."""
    from jinja2 import Environment

    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "ensure_ascii": False,
        "allow_nan": False,
    }
    page = environment.from_string(read_template(template)).render(values)
    with atomic_path(path) as temporary:
        # Half of a surrogate pair, left by cutting an emoji in two, has no UTF-8 form.
        temporary.write_bytes(page.encode("utf-8", errors="replace"))
    return Path(path)


def linked_language(steps: Iterable[Any]) -> str:
    """The language of the Wikipedia that a pipeline's steps link to, or English if none links."""
    linkers = [step for step in steps if isinstance(step, EntityLinker)]
    return KnowledgeBase.load(linkers[0].knowledge_base).language if linkers else "en"


def _wikipedia(language: str) -> str:
    # Anything more could name another site.
    if not re.fullmatch(r"[A-Za-z-]+", language):
        raise ValueError(f"{language!r} is no Wikipedia language. Pass a code, as in language='de'.")
    return f"https://{language}.wikipedia.org/wiki/"


def _facts(analysis: Analysis, data: dict[str, Any]) -> list[tuple[str, str]]:
    topics = analysis.topics
    n_entities = int(topics.is_entity.sum())
    counts = [
        (len(analysis.index), "document", "documents"),
        (len(topics), "topic", "topics"),
        (len(topics.terms) - n_entities, "distinct word", "distinct words"),
        (n_entities, "entity", "entities"),
        (int((~analysis.filled).sum()), "document has no known term", "documents have no known term"),
    ]
    facts = [(f"{n:,}", one if n == 1 else many) for n, one, many in counts if n]
    if timeline := data.get("timeline"):
        facts.insert(1, (timeline["span"], ""))
    return facts


def _digest(source: str) -> str:
    """How the page's security policy names the one script and the one style that may run."""
    return "sha256-" + b64encode(hashlib.sha256(source.encode()).digest()).decode()
