"""How peers.py runs each library. Every setting that is not the library's default is here.

Each library is imported where it is used, so that a contender's process holds no other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np


@dataclass(frozen=True)
class Task:
    texts: list[str]
    periods: np.ndarray  # of each text, numbered from 0
    n_periods: int
    n_topics: int
    seed: int


def word_counter():
    """The counts that the libraries share, on which they are judged too."""
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(token_pattern=r"\b[^\W\d_]{3,}\b", stop_words="english", min_df=5, max_df=0.7)


def our_vectorizer():
    from sktopic import EntityAwareVectorizer

    return EntityAwareVectorizer()


def our_linker_and_vectorizer():
    from sklearn.pipeline import make_pipeline

    from sktopic import EntityLinker

    return make_pipeline(EntityLinker(), our_vectorizer())


def fit_sktopic(name, task, counts, terms, **parameters):
    import sktopic

    # The background is a distribution that the peers do not have, so it takes the place of a topic.
    model = getattr(sktopic, name)(task.n_topics - 1, random_state=task.seed, **parameters)
    if name != "DynamicETM":
        model.fit(counts)
        return np.vstack([model.components_, model.background_])
    model.set_params(period=1).fit(counts, timestamps=task.periods)
    return np.array([[*model.components_at(t), model.background_at(t)] for t in range(task.n_periods)])


def token_lists(counts, terms):
    for row in range(counts.shape[0]):
        cells = slice(*counts.indptr[row : row + 2])
        yield terms[counts.indices[cells]].repeat(counts.data[cells]).tolist()


def in_column_order(weights, model, terms):
    """tomotopy numbers terms by frequency; the vectorizer sorts them."""
    return np.array(weights)[..., np.argsort(np.searchsorted(terms, list(model.used_vocabs)))]


def fit_tomotopy(task, counts, terms):
    from tomotopy import LDAModel

    model = LDAModel(k=task.n_topics, seed=task.seed)
    for tokens in token_lists(counts, terms):
        model.add_doc(tokens)
    model.train(1000)
    return in_column_order([model.get_topic_word_dist(k) for k in range(model.k)], model, terms)


def fit_tomotopy_dtm(task, counts, terms):
    from tomotopy import DTModel

    model = DTModel(k=task.n_topics, t=task.n_periods, seed=task.seed)
    for tokens, period in zip(token_lists(counts, terms), task.periods.tolist(), strict=True):
        model.add_doc(tokens, period)
    model.train(1000)
    weights = [[model.get_topic_word_dist(k, t) for k in range(model.k)] for t in range(task.n_periods)]
    return in_column_order(weights, model, terms)


def fit_scikit_learn(task, counts, terms):
    from sklearn.decomposition import LatentDirichletAllocation

    return LatentDirichletAllocation(task.n_topics, n_jobs=-1, random_state=task.seed).fit(counts).components_


def fit_gensim(task, counts, terms):
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    model = LdaModel(
        list(Sparse2Corpus(counts.T)),
        num_topics=task.n_topics,
        id2word=dict(enumerate(terms)),
        passes=10,  # The default of one leaves a small corpus's topics unformed.
        eval_every=None,
        random_state=task.seed,
    )
    return model.get_topics()


def fit_topmost(task, counts, terms):
    from types import SimpleNamespace

    import torch
    from topmost import ETM, BasicTrainer

    torch.manual_seed(task.seed)
    # TopMost's data sets start from text or from files. These are the members that its trainer reads.
    dense = torch.from_numpy(counts[counts.getnnz(axis=1) > 0].astype(np.float32).toarray())
    loader = torch.utils.data.DataLoader(dense, batch_size=200, shuffle=True)
    dataset = SimpleNamespace(train_data=dense, train_dataloader=loader, vocab=terms.tolist())
    # With no pretrained vectors, the default would keep random ones fixed.
    trainer = BasicTrainer(ETM(len(terms), num_topics=task.n_topics, train_WE=True), dataset)
    trainer.train()
    return trainer.get_beta()


def fit_bertopic(task, counts, terms):
    from bertopic import BERTopic
    from sklearn.cluster import KMeans

    model = BERTopic(
        embedding_model="sentence-transformers/all-MiniLM-L6-v2",
        # Unlike HDBSCAN, k-means gives the number of topics that is asked for, and no outliers.
        hdbscan_model=KMeans(task.n_topics, random_state=task.seed),
        vectorizer_model=word_counter().set_params(vocabulary=terms),
    )
    model.umap_model.set_params(random_state=task.seed)
    return model.fit(task.texts).c_tf_idf_.toarray()


@dataclass(frozen=True)
class Contender:
    """`fit(task, counts, terms)` gives weights of shape (topics, terms) or (periods, topics, terms)."""

    fit: Callable
    modules: tuple[str, ...] = ("sktopic.models",)  # imported before the clock starts
    vectorizer: Callable = word_counter
    is_dynamic: bool = False
    # Such a model cannot start from counts, and its weights are not probabilities.
    embeds_texts: bool = False


etm, dynamic_etm = partial(fit_sktopic, "ETM"), partial(fit_sktopic, "DynamicETM")

CONTENDERS = {
    "etm": Contender(etm),
    "elda": Contender(partial(fit_sktopic, "ELDA")),
    "etm-amortized": Contender(partial(etm, solver="amortized")),
    "etm-own-terms": Contender(etm, vectorizer=our_vectorizer),
    "etm-linked": Contender(etm, vectorizer=our_linker_and_vectorizer),
    "tomotopy": Contender(fit_tomotopy, ("tomotopy",)),
    "scikit-learn": Contender(fit_scikit_learn, ("sklearn.decomposition",)),
    "gensim": Contender(fit_gensim, ("gensim",)),
    "topmost": Contender(fit_topmost, ("topmost",)),
    "bertopic": Contender(fit_bertopic, ("bertopic",), embeds_texts=True),
    "dynamic": Contender(dynamic_etm, is_dynamic=True),
    "dynamic-amortized": Contender(partial(dynamic_etm, solver="amortized"), is_dynamic=True),
    "dynamic-attention": Contender(partial(dynamic_etm, dynamics="attention"), is_dynamic=True),
    "tomotopy-dtm": Contender(fit_tomotopy_dtm, ("tomotopy",), is_dynamic=True),
}
