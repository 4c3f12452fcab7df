"""Show how the State of the Union's talk of foreign affairs changed from 1790 to today."""

from sklearn.pipeline import make_pipeline

from sktopic import DynamicETM, EntityAwareVectorizer, EntityLinker
from sktopic.datasets import load_sotu

# The seeds make topic 0 the one to follow.
model = DynamicETM(4, period="20Y", seed_terms=[["treaty", "peace", "nations"]], random_state=0)
make_pipeline(EntityLinker(), EntityAwareVectorizer(), model).fit(load_sotu())

for period, prevalence in zip(model.periods_, model.prevalence_[:, 0], strict=True):
    words = model.top_terms(6, kind="words", time=period)[0]
    entities = [term.removeprefix("ENTITY/") for term in model.top_terms(4, kind="entities", time=period)[0]]
    print(f"{period} {prevalence:4.0%}  {' '.join(words):60} {' '.join(entities)}")
