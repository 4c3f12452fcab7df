"""Shibuya and Utsuro (2024): ETM and DSNTM with and without entity linking, at ten topics.

    python examples/papers/wikification.py news.jsonl.gz --vectors wikipedia2vec.pkl --aida aida.jsonl.gz

The news is JSON lines with "text", "date" and "label", the article's section. AIDA-CoNLL is JSON lines
with "text", "split" (train, testa or testb) and "mentions", each with "start", "end" and "entity". The
tables go to results.md in the output folder, beside the figures of top terms by period.
"""

import time
import warnings
from functools import cache
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from experiment import changes, make_parser, means, read_corpus, report, save_figure, stored
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline

from sktopic import ETM, Document, DynamicETM, EntityAwareVectorizer, EntityLinker, Mention, plot
from sktopic.embeddings import lookup_vectors
from sktopic.metrics import coherence, diversity, likelihood_scorer
from sktopic.text import ENTITY_PREFIX

N_TOPICS = 10
KEYWORDS = ["apple", "amazon"]
MODELS = {
    "ETM": ETM(N_TOPICS),
    "DSNTM": DynamicETM(N_TOPICS, period="quarter", dynamics="attention"),
    "random walk": DynamicETM(N_TOPICS, period="quarter"),
}
# The model, its settings and its vectors.
VARIANTS = [
    ("ETM", "published", "Wikipedia2Vec"),
    ("DSNTM", "published", "Wikipedia2Vec"),
    ("ETM", "default", "Wikipedia2Vec"),
    ("DSNTM", "default", "Wikipedia2Vec"),
    ("ETM", "default", "corpus"),
    ("DSNTM", "default", "corpus"),
    ("random walk", "default", "corpus"),
]
DIGITS = {"perplexity": 0, "unigram": 0, "fair score": 4, "NPMI": 3, "diversity": 2, "sections": 3}
FIT_DIGITS = {"terms": 0, "entities": 0, "filled vectors": 0, "epochs": 0, "seconds": 1}


def keyword_parts(news):
    for keyword in KEYWORDS:
        part = news[news["text"].str.contains(rf"\b{keyword}\b", case=False)]
        documents = [Document(*row) for row in zip(part["text"], part["date"], strict=True)]
        yield keyword, pd.DataFrame({"document": documents, "section": part["label"].to_numpy()})


def aida_part(aida):
    gold = [
        Document(text, mentions=[Mention(m["start"], m["end"], m["entity"]) for m in mentions])
        for text, mentions in zip(aida["text"], aida["mentions"], strict=True)
    ]
    return pd.DataFrame({"document": map(Document, aida["text"]), "gold": gold, "split": aida["split"]})


def split(part, seed):
    """The rows for training, validation and test: AIDA's own, or 3:1:1 at random."""
    if "split" in part:
        return [np.flatnonzero(part["split"] == name) for name in ("train", "testa", "testb")]
    rows = np.random.default_rng(seed).permutation(len(part))
    return np.split(rows, [len(rows) * 3 // 5, len(rows) * 4 // 5])


class Trial:
    """One split of a corpus, with one kind of links and one vocabulary, on which models are tried."""

    def __init__(self, part, links, seed, limits):
        self.part, self.seed = part, seed
        self.training, self.validation, self.test = split(part, seed)
        self.documents = part["gold" if links == "gold" else "document"]
        self.steps = [EntityLinker().fit()] if links == "ours" else []
        linked = pd.Series(self.steps[0].transform(self.documents)) if self.steps else self.documents
        self.steps.append(EntityAwareVectorizer(**limits).fit(linked[self.training]))
        self.counts = self.steps[-1].transform(linked)
        self.unigram = ETM(1).fit(self.counts[self.training]).perplexity(self.counts[self.test])

    def fit(self, model):
        model, rows = clone(model).set_params(random_state=self.seed), self.training
        if model.preset == "published":
            # The model draws its own validation documents, as many as the split has.
            rows = np.concatenate([self.training, self.validation])
            model.set_params(validation_fraction=len(self.validation) / len(rows))
        with warnings.catch_warnings():
            # The tables report both: the epochs that were run, and the vectors that were filled in.
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", ".* terms have no vector")
            return model.fit(self.counts[rows])

    def measure(self, model):
        start = time.process_time()
        model = self.fit(model)
        figures = {
            "seconds": time.process_time() - start,
            "perplexity": model.perplexity(self.counts[self.test]),
            "unigram": self.unigram,
            "fair score": likelihood_scorer(make_pipeline(*self.steps, model), self.documents[self.test]),
            "NPMI": coherence(model, self.counts[self.training], window="document"),
            "diversity": diversity(model),
            "terms": len(model.terms_),
            "entities": sum(term.startswith(ENTITY_PREFIX) for term in model.terms_),
            "filled vectors": model.n_filled_embeddings_,
            "epochs": model.n_iter_,
            "top terms": model.top_terms(10),
        }
        if "section" in self.part:
            main_topics = model.transform(self.counts).argmax(axis=1)
            figures["sections"] = adjusted_mutual_info_score(self.part["section"], main_topics)
        return figures


def make_model(name, settings, vectors, options):
    model = clone(MODELS[name]).set_params(embeddings=None if vectors == "corpus" else str(options.vectors))
    if settings == "published":
        model.set_params(
            preset="published", hidden_size=options.hidden_size, max_iter=options.epochs, n_iter_no_change=20
        )
    return model


def run_seed(corpus, part, links, seed, variants, options):
    """Yield a row of figures for each variant."""
    limits = {"published": {"min_df": 10, "max_features": options.max_terms}, "default": {}}
    trial = cache(lambda settings: Trial(part, links, seed, limits[settings]))
    data = joblib.hash([document.text for document in part["document"]])
    knowledge_base = EntityLinker().fit().fingerprint_ if links == "ours" else None
    for name, settings, vectors in variants:
        model = make_model(name, settings, vectors, options)
        key = {"corpus": corpus, "model": name, "settings": settings, "vectors": vectors}
        key |= {"links": links, "seed": seed}
        yield key | stored(
            options.out,
            tuple(key.values()),
            (data, knowledge_base, limits[settings], model.get_params()),
            lambda model=model, settings=settings: trial(settings).measure(model),
        )


def run_corpus(corpus, part, options):
    is_aida = "gold" in part
    variants = [variant for variant in VARIANTS if variant[0] == "ETM" or not is_aida]
    for seed in range(options.seeds):
        for links in ["none", "ours", "gold"] if is_aida else ["none", "ours"]:
            yield from run_seed(corpus, part, links, seed, variants, options)


def draw(keyword, part, options):
    """The paper's figure 3: three topics of the keyword with links, and the first one's like without."""
    model = make_model("DSNTM", "default", "Wikipedia2Vec", options)
    linked, plain = (Trial(part, links, 0, {}).fit(model) for links in ("ours", "none"))
    is_keyword = [keyword in term.lower() for term in linked.terms_]
    topics = np.argsort(-linked.components_[:, is_keyword].sum(axis=1))[:3].tolist()
    first = set(linked.top_terms(25)[topics[0]])
    like = int(np.argmax([len(first.intersection(terms)) for terms in plain.top_terms(25)]))
    for links, fitted, shown in ("ours", linked, topics), ("none", plain, like):
        ax = plot.terms_by_period(fitted, topics=shown, n_periods=7)
        save_figure(ax.figure, options.out / f"{keyword}-links-{links}.png")


def cosines(path):
    """The paper's table. Until 2007 the company's article was Apple_Computer."""
    companies = ["ENTITY/Apple_Inc.", "ENTITY/Apple_Computer"]
    company = companies[0] if lookup_vectors(path, companies[:1])[1].all() else companies[1]
    terms = [company, "apple", "ENTITY/Steve_Jobs", "steve", "jobs"]
    vectors, found = lookup_vectors(path, terms)
    table = pd.DataFrame(cosine_similarity(vectors), pd.Index(terms, name="term"), terms)
    return table.map("{:.2f}".format).where(np.outer(found, found), "no vector").iloc[:2, 1:]


def parse(argv):
    parser = make_parser(__doc__, "wikification-results")
    parser.add_argument("news", type=Path)
    parser.add_argument("--vectors", type=Path, required=True, help="a Wikipedia2Vec model or its text file")
    parser.add_argument("--aida", type=Path)
    published = parser.add_argument_group("the published settings, which take nearly all of the time")
    published.add_argument("--epochs", type=int, default=200)
    published.add_argument("--hidden-size", type=int, default=800)
    published.add_argument("--max-terms", type=int, help="keep only the most frequent")
    return parser.parse_args(argv)


def main(argv=None):
    options = parse(argv)
    similarities = cosines(options.vectors)
    news = dict(keyword_parts(read_corpus(options.news)))
    parts = news | ({"AIDA": aida_part(read_corpus(options.aida))} if options.aida else {})

    runs = pd.DataFrame(row for corpus, part in parts.items() for row in run_corpus(corpus, part, options))
    runs.to_csv(options.out / "runs.csv", index=False)
    by = ["corpus", "settings", "vectors", "model", "links"]
    runs = runs.sort_values(by, kind="stable")
    on_both = runs[(runs["settings"] == "default") & (runs["model"] != "random walk")]
    tables = {
        "Test figures": means(runs, by, DIGITS),
        "With links, less without": changes(runs, by, "links", "none", DIGITS),
        "With Wikipedia2Vec, less with the corpus's vectors": changes(
            on_both, by, "vectors", "corpus", DIGITS
        ),
        "The fits": means(runs, by, FIT_DIGITS),
        "Cosines": similarities,
    }
    report(options.out, tables)
    for keyword, part in news.items():
        draw(keyword, part, options)


if __name__ == "__main__":
    main()
