"""A fitted model's results as pandas data frames.

Each function takes a fitted model, pipeline or search. Topic ``k`` is always row ``k`` of ``components_``.
To make several tables from the same documents, read them once with :func:`analyze`.
"""

from sktopic.inspection.analysis import Analysis, analyze
from sktopic.inspection.tables import (
    documents,
    prevalence,
    representative_documents,
    term_topics,
    terms,
    topics,
)

__all__ = [
    "Analysis",
    "analyze",
    "documents",
    "prevalence",
    "representative_documents",
    "term_topics",
    "terms",
    "topics",
]
