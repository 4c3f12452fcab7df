"""Judge topics, and choose between models in a search.

Every measure takes a fitted model, pipeline or search, or plain lists of terms from any library.
"""

from sktopic.metrics.agreement import diversity, embedding_coherence, stability
from sktopic.metrics.cooccurrence import coherence
from sktopic.metrics.likelihood import likelihood_scorer
from sktopic.metrics.selection import (
    FewestTopics,
    coherence_scorer,
    diversity_scorer,
    fewest_topics,
    grid_edge_notice,
    quality_scorer,
)

__all__ = [
    "FewestTopics",
    "coherence",
    "coherence_scorer",
    "diversity",
    "diversity_scorer",
    "embedding_coherence",
    "fewest_topics",
    "grid_edge_notice",
    "likelihood_scorer",
    "quality_scorer",
    "stability",
]
