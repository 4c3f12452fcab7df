"""Compare the ways to learn term vectors from the corpus, and plain LDA, which uses none.

python examples/benchmarks/learned_vectors.py --corpus news.jsonl.gz --topics 20
"""

import argparse

import gensim  # noqa: F401 - imported off the clock
from common import add_corpus_argument, print_header, print_row, read_corpus, timed
from peers import split

from sktopic import ELDA, EntityAwareVectorizer, metrics

SETTINGS = [{"embeddings": None}, {"embeddings": "cbow"}, {"embeddings": "skipgram"}, {"prior_strength": 0}]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_corpus_argument(parser)
    parser.add_argument("--topics", type=int, default=20)
    arguments = parser.parse_args()
    train, test = split(read_corpus(arguments.corpus), None)
    vectorizer = EntityAwareVectorizer()
    X, new = vectorizer.fit_transform(train["text"]), vectorizer.transform(test["text"])

    print_header("`ELDA` with", "Seconds", "Perplexity", "NPMI")
    for setting in SETTINGS:
        model, seconds = timed(ELDA(arguments.topics, random_state=0, **setting).fit, X)
        [(name, value)] = setting.items()
        npmi = metrics.coherence(model, X, window="document")
        print_row(f"`{name}={value!r}`", f"{seconds:.2f}", f"{model.perplexity(new):,.0f}", f"{npmi:.3f}")
