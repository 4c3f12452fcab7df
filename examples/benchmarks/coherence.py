"""Time NPMI and C_v coherence beside gensim's, on the same topics and the same tokens.

    python examples/benchmarks/coherence.py [--corpus news.jsonl.gz] [--topics 50]

The corpus is JSON lines with a "text" field; the default is the State of the Union addresses. Both
libraries start from lists of tokens, on one core. Building gensim's dictionary is not timed.
"""

import argparse

from common import add_corpus_argument, read_corpus, timed
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

from sktopic import ETM, EntityAwareVectorizer
from sktopic.metrics import coherence


def gensim_coherence(topics, tokens, dictionary, measure):
    name = {"npmi": "c_npmi", "c_v": "c_v"}[measure]
    model = CoherenceModel(
        topics=topics, texts=tokens, dictionary=dictionary, coherence=name, topn=10, processes=1
    )
    return model.get_coherence()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_corpus_argument(parser)
    parser.add_argument("--topics", type=int, default=50)
    parser.add_argument("--measures", nargs="+", choices=["npmi", "c_v"], default=["npmi", "c_v"])
    arguments = parser.parse_args()

    frame = read_corpus(arguments.corpus)
    counts = EntityAwareVectorizer().fit_transform(frame["text"])
    topics = ETM(arguments.topics, random_state=0).fit(counts).top_terms(10)
    tokens = [counts.terms[row].tolist() for row in counts.token_order]
    dictionary = Dictionary(tokens)

    print(f"{len(tokens):,} documents, {counts.sum():,} tokens, {len(topics)} topics of 10 terms")
    for measure in arguments.measures:
        ours, our_time = timed(coherence, topics, tokens, measure=measure)
        _, matrix_time = timed(coherence, topics, counts, measure=measure)
        theirs, their_time = timed(gensim_coherence, topics, tokens, dictionary, measure)
        print(
            f"{measure}: sktopic {ours:.3f} in {our_time:.2f} s ({matrix_time:.2f} s from a TermMatrix), "
            f"gensim {theirs:.3f} in {their_time:.1f} s, {their_time / our_time:.0f} times as long"
        )


if __name__ == "__main__":
    main()
