import os
import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer

from sktopic.text import Document, EntityAwareVectorizer, Mention
from sktopic.text import vectorizer as vectorizer_module

KEEP_ALL = {"min_df": 1, "max_df": 1.0}


def linked(markup):
    """A document from text in which [words|Title] is a link and [words] an unknown name."""
    text, mentions = "", []
    for plain, name, title in re.findall(r"([^\[]+)|\[([^|\]]+)\|?([^\]]*)\]", markup):
        if name:
            mentions.append(Mention(len(text), len(text) + len(name), title or None))
        text += plain + name
    return Document(text, mentions=mentions)


def sequences(X):
    return [" ".join(X.terms[row]) for row in X.token_order]


def read(*markups, **options):
    return sequences(EntityAwareVectorizer(**KEEP_ALL | options).fit_transform(map(linked, markups)))


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "[Amazon|Amazon.com] maps the [Amazon|Amazon River] amazon",
            "ENTITY/Amazon.com maps ENTITY/Amazon_River amazon",
        ),
        ("[Michael Paris] met [Bo]", "michael_paris met bo"),
        ("🎉 [Canada|Canada]'s wheat, Canada’s corn", "ENTITY/Canada wheat canada corn"),
        ("\tthe [Soviet\r\nUnion|Soviet_Union] agreed", "ENTITY/Soviet_Union agreed"),
        ("[US|United_States][🇨🇦|Canada] [!] trade", "ENTITY/United_States ENTITY/Canada trade"),
        ("café cafe\u0301 ＣＡＦÉ ﬁsh co\u00adop İzmir Acme™", "café café café fish coop izmir acme"),
        ("x 1990 1990s 2nd 20bn 5G b12 https://www.example.com", "5g b12 example"),
        ("[銀行|銀行]が金利を上げた", "ENTITY/銀行 金利 上げ"),
        ("今年的小麦收成", "今年 小麦 收成"),
    ],
)
def test_terms(markup, expected):
    assert read(markup) == [expected]


def test_overlapping_gold_mentions_count_once():
    mentions = [Mention(4, 8, "York"), Mention(0, 8, "New_York"), Mention(0, 14, "NYT")]
    X = EntityAwareVectorizer(**KEEP_ALL).fit_transform([Document("New York Times news", mentions=mentions)])
    assert sequences(X) == ["ENTITY/NYT news"]


def test_a_rare_name_falls_back_to_its_words_which_then_count_towards_the_limits():
    corpus = [
        "[Ohio River|Ohio_River] [Peru|Peru]",
        "[Nile River|Nile] [Peru|Peru]",
        "[Jo Smith]",
        "[Al Smith]",
    ]
    assert read(*corpus, min_df=2) == ["river ENTITY/Peru", "river ENTITY/Peru", "smith", "smith"]


def test_a_new_name_falls_back_to_its_words():
    vectorizer = EntityAwareVectorizer().fit(["river", "bank"])
    assert sequences(vectorizer.transform([linked("[River Bank|New] [Bank Jo]")])) == ["river bank bank"]


def test_an_entity_among_the_stop_words_takes_its_words_with_it():
    assert read("[Peru|Peru] Llama", "peru wool", stop_words=["ENTITY/Peru", "LLAMA"]) == ["", "peru wool"]


def test_ngrams_stop_at_entities_and_documents():
    X = EntityAwareVectorizer(**KEEP_ALL, ngram_range=(2, 2)).fit_transform(
        [linked("red wheat [Peru|Peru] corn of gold"), "rye"]
    )
    assert X.terms.tolist() == ["ENTITY/Peru", "corn gold", "red wheat"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_df": 60, "max_df": 0.32},
        {"min_df": 0.2, "max_df": 95},
        {"ngram_range": (1, 3), "min_df": 3, "stop_words": ["the", "of"]},
        {"ngram_range": (2, 2), "binary": True, "dtype": np.float32},
        {"lowercase": False},
        {"strip_accents": "unicode"},
        {"token_pattern": r"[a-z]{6,}"},
        {"tokenizer": str.split, "token_pattern": None},
        {"preprocessor": lambda text: text.lower().replace("ee", "i")},
        {"vocabulary": ["wheat", "the", "absent"]},
        {"vocabulary": {"wheat harvest": 1, "treaty": 0}, "ngram_range": (1, 2)},
    ],
)
def test_options_mean_what_they_do_in_count_vectorizer(texts, options):
    options = {**KEEP_ALL, "stop_words": None, "dtype": np.int64, **options}
    corpus = [*texts, "Crème brûlée", ""]
    ours, theirs = EntityAwareVectorizer(**options), CountVectorizer(**options)
    X, expected = ours.fit_transform(corpus), theirs.fit_transform(corpus)
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
    assert (expected != X).nnz == 0
    assert X.dtype == expected.dtype
    assert set(ours.inverse_transform(X[:1])[0]) == set(theirs.inverse_transform(expected[:1])[0])


def test_max_features_keeps_the_most_frequent():
    assert read("corn corn corn [Peru|Peru] [Peru|Peru] rye [Ohio|Ohio]", max_features=2) == [
        "corn corn corn ENTITY/Peru ENTITY/Peru"
    ]


PIECES = [
    "wheat ",
    "river ",
    "the ",
    "[Ohio River|Ohio_River] ",
    "[Ohio|Ohio] ",
    "[Jo River] ",
    "[Jo Wheat] ",
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=4), max_size=7), st.integers(1, 3), st.integers(1, 6)
)
def test_limits_hold_and_every_way_of_fitting_agrees(rows, min_df, max_features):
    documents = [linked("".join(row)) for row in rows] + ["corn"] * 3
    options = {"min_df": min_df, "max_df": 4, "max_features": max_features}
    vectorizer = EntityAwareVectorizer(**options)
    X = vectorizer.fit_transform(documents)
    assert X.shape[1] <= max_features
    assert min_df <= X.getnnz(axis=0).min() <= X.getnnz(axis=0).max() <= 4
    assert [np.bincount(row, minlength=X.shape[1]).tolist() for row in X.token_order] == X.toarray().tolist()
    assert [sequences(vectorizer.transform([document]))[0] for document in documents] == sequences(X)
    streamed = EntityAwareVectorizer(**options).fit_batches([document] for document in documents)
    assert streamed.vocabulary_ == vectorizer.vocabulary_


def test_a_large_corpus_is_counted_in_parts(texts, monkeypatch):
    whole = EntityAwareVectorizer().fit_transform(texts)
    monkeypatch.setattr(vectorizer_module, "_PART_CHARACTERS", 5000)
    parts = EntityAwareVectorizer().fit_transform(iter(texts))
    assert sequences(parts) == sequences(whole)
    assert (parts != whole).nnz == 0


def test_fit_batches_forgets_the_rarest_terms_past_its_capacity(monkeypatch):
    monkeypatch.setattr(vectorizer_module, "_CAPACITY", 20)
    batches = ([f"wheat rare{number}"] for number in range(100))
    vectorizer = EntityAwareVectorizer(**KEEP_ALL).fit_batches(batches)
    assert "wheat" in vectorizer.vocabulary_
    assert len(vectorizer.vocabulary_) <= 20


def test_rows_keep_their_place_label_and_time(texts):
    frame = pd.DataFrame({"text": ["", "  ", "of the and", None, *texts], "year": range(1700, 2004)}).iloc[
        ::-1
    ]
    with config_context(transform_output="pandas"), pytest.warns(UserWarning, match="missing"):
        X = EntityAwareVectorizer().set_output(transform="pandas").fit_transform(frame)
    assert (X.getnnz(axis=1) > 0).tolist() == [True] * 300 + [False] * 4
    assert X.ids.tolist() == frame.index.tolist()
    assert X.times.tolist() == frame["year"].tolist()


def test_plain_strings_have_no_ids_or_times_and_order_is_optional(texts):
    vectorizer = pickle.loads(pickle.dumps(EntityAwareVectorizer(keep_order=False).fit(texts)))
    X = vectorizer.transform(texts)
    assert (X.ids, X.times, X.token_order) == (None, None, None)
    assert vectorizer.transform([]).shape == (0, X.shape[1])


def test_defaults_cut_rare_terms_unless_little_would_be_left(texts):
    assert "zebra" not in EntityAwareVectorizer().fit([*texts[::10], "zebra"]).vocabulary_
    short = [f"word{number} other{number}" for number in range(28)] + ["wheat"] * 2
    assert EntityAwareVectorizer().fit_transform(short).getnnz(axis=1).min() > 0


def test_the_vocabulary_does_not_depend_on_the_hash_seed():
    script = (
        "from sktopic.text import EntityAwareVectorizer as V;"
        "print(V(max_features=3).fit(['rye oat corn', 'fig yam pea']).vocabulary_)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "1"}, text=True
    )
    assert output.strip() == "{'corn': 0, 'fig': 1, 'oat': 2}"


def test_a_failed_fit_keeps_the_last_one(texts):
    vectorizer = EntityAwareVectorizer()
    with pytest.raises(NotFittedError):
        vectorizer.transform(texts)
    before = sequences(vectorizer.fit_transform(texts))
    with pytest.raises(ValueError, match="No terms"):
        vectorizer.fit(["der die und"])
    assert sequences(vectorizer.transform(texts)) == before


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([], {}, "no documents"),
        (["the", "12"], {}, "only stop words"),
        (["wheat"], {}, "raise max_df"),
        (["wheat", "corn"], {"min_df": 5}, "at least 5 and at most 1 of the 2"),
        (["wheat"], {"min_df": -1}, "min_df must be"),
        (["wheat"], {"max_df": 1.5}, "max_df must be"),
        (["wheat"], {"max_features": 0}, "max_features must be"),
        (["wheat"], {"ngram_range": 2}, "ngram_range must be"),
        (["wheat"], {"tokenizer": "jieba"}, "tokenizer must be"),
        (["wheat"], {"stop_words": True}, "stop_words must be"),
        (["wheat"], {"vocabulary": ["a", "a"]}, "none repeated"),
        (["wheat"], {"vocabulary": {"a": 1}}, "no gap"),
    ],
)
def test_bad_input_is_explained(corpus, options, message):
    with pytest.raises(ValueError, match=message):
        EntityAwareVectorizer(**options).fit(corpus)
