"""Das and Bhattacharjee (2025): LDA against eLDA with CBOW vectors, at five topics.

    python examples/papers/elda.py bbc_rss.jsonl.gz [more.jsonl.gz ...]

Each corpus is JSON lines with a "text" field. Every model is judged by every measure. The tables go to
results.md in the output folder, beside each corpus's PCA figure and pyLDAvis views (the pyldavis extra).
"""

from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from experiment import changes, make_parser, means, read_corpus, report, save_figure, stored
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel, Word2Vec
from sklearn.model_selection import train_test_split

from sktopic import ELDA, EntityAwareVectorizer, plot
from sktopic.embeddings import train_word2vec
from sktopic.metrics import coherence, diversity, embedding_coherence

N_TOPICS, N_TERMS = 5, 10
DIGITS = {"UMass": 2, "cosine": 3, "cosine, trained longer": 3, "NPMI": 3, "diversity": 2, "perplexity": 0}


class LDA(ELDA):
    """With prior_strength=0, plain LDA: a document is its proportions, and belongs to the largest."""

    def document_vectors(self, X):
        return self.transform(X)

    def topic_similarities(self, X):
        return self.transform(X)


def cbow(counts, seed):
    """The vectors that embeddings="cbow" trains, for several models to share."""
    return train_word2vec(counts.token_order, counts.shape[1], "cbow", seed)[0]


def judges(counts):
    """The vectors by which cosines are measured. No model is given them."""
    sentences = [counts.terms[row].tolist() for row in counts.token_order]
    return {
        "cosine": Word2Vec(sentences, min_count=1, workers=1).wv,
        "cosine, trained longer": dict(zip(counts.terms, cbow(counts, 2**30), strict=True)),
    }


def fit_models(training, seed):
    """LDA and eLDA differ in the embeddings alone, and so do the two that have our background."""
    lda, elda = {"prior_strength": 0}, {"embeddings": cbow(training, seed)}
    models = {
        "LDA": LDA(background=0, **lda),
        "eLDA": ELDA(background=0, **elda),
        "LDA, background": LDA(**lda),
        "eLDA, background": ELDA(**elda),
    }
    for model in models.values():
        model.set_params(n_components=N_TOPICS, random_state=seed).fit(training)
    return models


def reference_topics(training, seed):
    """Two marks for the scales: gensim's LDA as it comes, and words drawn by their frequency."""
    lda = LdaModel(Sparse2Corpus(training.T.tocsc()), N_TOPICS, random_state=seed, eval_every=None)
    rng, shares = np.random.default_rng(seed), np.ravel(training.sum(axis=0)) / training.sum()
    return {
        "random words": [rng.choice(training.terms, 25, replace=False, p=shares) for _ in range(N_TOPICS)],
        "gensim LDA": training.terms[np.argsort(-lda.get_topics())[:, :25]],
    }


def draw(models, counts, out, corpus):
    figure, axes = plt.subplots(2, figsize=(8.5, 8), layout="constrained")
    for name, ax in zip(["LDA", "eLDA"], axes, strict=True):
        plot.documents(models[name], counts, ax=ax).set_title(name, loc="left", fontweight="bold")
        plot.write_pyldavis(models[name], counts, out / f"{corpus}-{name.lower()}.html")
    save_figure(figure, out / f"{corpus}-pca.png")


def run_corpus(corpus, texts, n_seeds, out):
    counts = EntityAwareVectorizer().fit_transform(texts)
    vectors = judges(counts)

    def run(seed):
        training, test = train_test_split(counts, test_size=0.1, random_state=seed)
        models = fit_models(training, seed)
        if seed == 0:
            draw(models, counts, out, corpus)
        topics = reference_topics(training, seed) | {name: fit.top_terms(25) for name, fit in models.items()}
        for name, terms in topics.items():
            by_topic = {
                "UMass": coherence(terms, counts, measure="umass", n=N_TERMS, per_topic=True),
                "NPMI": coherence(terms, counts, n=N_TERMS, per_topic=True),
            }
            for measure, judge in vectors.items():
                by_topic[measure] = embedding_coherence(terms, judge, n=N_TERMS, per_topic=True)
            row = {"corpus": corpus, "model": name, "seed": seed, "diversity": diversity(terms)}
            row |= {measure: values.mean() for measure, values in by_topic.items()}
            if name in models:
                nearest = models[name].predict(counts)
                row["perplexity"] = models[name].perplexity(test)
                row["documents"] = np.bincount(nearest[nearest >= 0], minlength=N_TOPICS).tolist()
                row["UMass by topic"] = by_topic["UMass"].round(2).tolist()
                row["cosine by topic"] = by_topic["cosine"].round(2).tolist()
            yield row

    inputs = joblib.hash(texts)
    return [
        row
        for seed in range(n_seeds)
        for row in stored(out, (corpus, seed), inputs, lambda seed=seed: list(run(seed)))
    ]


def main(argv=None):
    parser = make_parser(__doc__, "elda-results")
    parser.add_argument("corpora", nargs="+", type=Path)
    options = parser.parse_args(argv)

    runs = pd.DataFrame(
        row
        for path in options.corpora
        for row in run_corpus(
            path.name.partition(".")[0], read_corpus(path)["text"].tolist(), options.seeds, options.out
        )
    )
    runs.to_csv(options.out / "runs.csv", index=False)
    by = ["corpus", "model"]
    plain = runs[runs["model"].isin(["LDA", "eLDA"])]
    with_background = runs[runs["model"].str.endswith("background")]
    by_topic = plain[plain["seed"] == 0].set_index(by)[["UMass by topic", "cosine by topic", "documents"]]
    tables = {
        "Every model by every measure": means(runs, by, DIGITS),
        "eLDA less LDA": changes(plain, by, "model", "LDA", DIGITS),
        "eLDA less LDA, both with a background": changes(
            with_background, by, "model", "LDA, background", DIGITS
        ),
        "The topics of the first seed": by_topic.map(lambda values: ", ".join(map(str, values))),
    }
    report(options.out, tables)


if __name__ == "__main__":
    main()
