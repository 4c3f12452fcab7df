"""A fitted model's results as matplotlib figures, and in pyLDAvis.

Each figure takes a fitted model, pipeline or search, or the result of :func:`sktopic.tables.analyze`.
It draws on ``ax``, or on a new figure, and returns the Axes.
Topic ``k`` is always row ``k`` of ``components_``.
"""

from sktopic.inspection.ldavis import to_pyldavis, write_pyldavis
from sktopic.inspection.plots.structure import documents, search_scores, topic_tree
from sktopic.inspection.plots.terms import terms_by_period, top_terms
from sktopic.inspection.plots.trends import dependencies, prevalence, term_over_time

__all__ = [
    "dependencies",
    "documents",
    "prevalence",
    "search_scores",
    "term_over_time",
    "terms_by_period",
    "to_pyldavis",
    "top_terms",
    "topic_tree",
    "write_pyldavis",
]
