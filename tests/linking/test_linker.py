import pickle
import subprocess
import sys
from itertools import pairwise

import joblib
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from sktopic import Document, EntityAwareVectorizer, EntityLinker, KnowledgeBase, Mention
from sktopic.linking import annotation, linker, memo


@pytest.fixture(autouse=True)
def forget_links():
    KnowledgeBase.load().memo.clear()


def links(text, **parameters):
    [document] = EntityLinker(**parameters).fit_transform([text])
    return [(document.text[mention.start : mention.end], mention.entity) for mention in document.mentions]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("🎉🎉 Talks ended.  Then the Soviet Union left.", [("Soviet Union", "Soviet_Union")]),
        ("Canada's wheat", [("Canada", "Canada")]),
        ("Canada’s wheat", [("Canada", "Canada")]),
        ("lunch at McDonald's", [("McDonald's", "McDonald's")]),
        ("lunch at McDonald’s", [("McDonald’s", "McDonald's")]),
        ("SOVIET UNION TO BUY MORE GRAIN", [("SOVIET UNION", "Soviet_Union")]),
        ("Soviet Union To Buy More Grain", [("Soviet Union", "Soviet_Union")]),
        ("\tthe Soviet\r\nUnion agreed", [("Soviet\r\nUnion", "Soviet_Union")]),
        ("the Soviet\u00a0Union agreed", [("Soviet\u00a0Union", "Soviet_Union")]),
        ("flights to Sao Paulo", [("Sao Paulo", "São_Paulo")]),
        ("flights to Sa\u0303o Paulo", [("Sa\u0303o Paulo", "São_Paulo")]),
        ("They left the U.S. on Monday.", [("U.S.", "United_States")]),
        ("Prices in the USA fell.", [("USA", "United_States")]),
        ("They met Mr Blair and Tony Blair.", [("Blair", "Tony_Blair"), ("Tony Blair", "Tony_Blair")]),
    ],
)
def test_finds_exact_spans(text, expected):
    assert links(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n\n",
        "She baked an apple pie.",
        "Apple pie is served with cream.",
        "Jobs are scarce. Wheat is cheap. May I go? Who knows.",
        "Stocks Fall As Oil Prices Rise",
        "POLICE SAY MAN WHO ROBBED BANK IS STILL FREE",
        "We meet on Friday, January 5.",
        "Mit dem Essen ist die Polizei am Montag nicht zufrieden gewesen, sagte ein Mann nach dem Ende. "
        "Niemand wollte sich dazu äußern, weil darüber noch verhandelt werden soll.",
    ],
)
def test_ordinary_words_stay_words(text):
    assert links(text) == []


def test_inner_capitals_make_another_name():
    assert links("They sailed to Ios.", threshold=0) == [("Ios", "Ios")]
    assert links("She updated iOS, tried two IDEs and flew with IndiGo.", threshold=0) == []
    assert links("She sold her iMac on eBay.") == [("iMac", "IMac"), ("eBay", "EBay")]
    assert links("She updated iOS.", aliases={"iOS": "IOS"}) == [("iOS", "IOS")]


def test_no_name_runs_across_a_paragraph_or_sentence():
    for text in ["It was Soviet\n\nUnion members left.", "It was Soviet. Union members left."]:
        assert all("Union" not in name for name, _ in links(text))


@pytest.mark.parametrize(
    ("text", "name", "entity"),
    [
        ("Amazon sells books and electronics online.", "Amazon", "Amazon.com"),
        ("The Amazon is the longest river in South America.", "Amazon", "Amazon_River"),
        ("Apple released a new computer.", "Apple", "Apple_Computer"),
        ("Apple trees bear fruit in the orchard.", "Apple", None),
        ("Atlanta is the capital of Georgia.", "Georgia", "Georgia_(U.S._state)"),
        ("Georgia borders Russia and Armenia.", "Georgia", "Georgia_(country)"),
        ("She writes software in Java.", "Java", "Java_programming_language"),
        ("Java is an island of Indonesia.", "Java", "Java_(island)"),
        ("Mercury is the closest planet to the Sun.", "Mercury", "Mercury_(planet)"),
        ("Mercury is a toxic metal that is liquid at room temperature.", "Mercury", "Mercury_(element)"),
    ],
)
def test_context_decides(text, name, entity):
    assert dict(links(text)).get(name) == entity


def test_one_text_can_use_two_senses():
    text = "The compiler turns source code in Java into software. " + "It was a long and quiet week. " * 6
    found = links(text + "Volcanoes rise over the rice fields of the tropical island of Java, in Indonesia.")
    assert [entity for name, entity in found if name == "Java"] == [
        "Java_programming_language",
        "Java_(island)",
    ]


def test_surnames_follow_the_full_name():
    assert links("Steve Jobs spoke. Jobs then left.") == [
        ("Steve Jobs", "Steve_Jobs"),
        ("Jobs", "Steve_Jobs"),
    ]
    assert links("Michael Paris spoke. Later Paris left.") == [("Michael Paris", None), ("Paris", None)]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Aid went to South Africa and the rest of Africa.", ("Africa", "Africa")),
        ("From Birmingham, England, they toured England.", ("England", "England")),
        ("In the United States, the States have rights.", ("United States", "United_States")),
    ],
)
def test_the_end_of_a_place_name_is_no_surname(text, last):
    assert links(text)[-1] == last


def test_acronyms_follow_their_definition():
    assert links("The NBA season began.") == [("NBA", "National_Basketball_Association")]
    assert links("The Norwegian Bakers Alliance (NBA) met. The NBA agreed.")[-1] == ("NBA", None)
    assert (
        links("The American Bar Association (ABA) met. The ABA agreed.")[-1][1] == "American_Bar_Association"
    )


def test_threshold_only_removes_links(texts):
    text = " ".join(texts[:9]) + " Georgia and Mercury and Washington were there."
    loose, strict = (EntityLinker(threshold=t).fit_transform([text])[0].mentions for t in (0.01, 0.9))
    assert set(strict) < set(loose)
    assert {m for m in strict if m.entity} == {m for m in loose if m.entity and m.score >= 0.9}


def test_own_aliases_and_entities():
    own = {"aliases": {"Apple": "Apple Inc.", "C++": "C++", "ussr": "USSR"}, "entities": ["Zorp_(app)"]}
    assert links("Apple wrote Zorp in C++ and not in C, for the ussr.", **own) == [
        ("Apple", "Apple_Inc."),
        ("Zorp", "Zorp_(app)"),
        ("C++", "C++"),
        ("ussr", "Soviet_Union"),
    ]
    assert links("An apple, a zorp and an Apple Macintosh.", **own) == [
        ("Apple Macintosh", "Apple_Macintosh")
    ]


def test_own_names_get_short_forms():
    assert links("Tim Zorpen spoke. Zorpen left.", entities=["Tim_Zorpen"])[-1] == ("Zorpen", "Tim_Zorpen")


@pytest.mark.parametrize("block", ["United_States", "United States", "ENTITY/United_States"])
def test_a_blocked_title_is_never_the_answer(block):
    assert links("American wheat went to Canada from the United States.", blocked=[block]) == [
        ("Canada", "Canada")
    ]


def test_a_blocked_name_leaves_the_entity_its_other_names():
    found = links("Soviet troops left the Soviet Union.", blocked=["Soviet"])
    assert found == [("Soviet Union", "Soviet_Union")]


def test_parameters_survive_clone_and_a_small_pickle():
    original = EntityLinker(KnowledgeBase.load(), aliases={"Zorp": "Z"}, blocked=["Canada"]).fit()
    assert len(pickle.dumps(original)) < 1_000
    for copy in (clone(original), pickle.loads(pickle.dumps(original))):
        assert copy.knowledge_base is original.knowledge_base
        assert copy.transform(["Zorp is in Canada."])[0].mentions == (Mention(0, 4, "Z"),)


def test_given_mentions_time_and_id_are_kept():
    gold = Mention(4, 10, "Soviet_(council)", 0.3)
    [document] = EntityLinker().fit_transform([Document("The Soviet Union and Canada", 1980, [gold], "a")])
    assert (document.time, document.id, document.mentions[0]) == (1980, "a", gold)
    assert [mention.entity for mention in document.mentions[1:]] == ["Canada"]


def test_linking_twice_changes_nothing(texts):
    once = EntityLinker().fit_transform(texts[:30])
    assert EntityLinker().fit_transform(once) == once


def test_frames_pass_through_a_pipeline():
    frame = pd.DataFrame({"a": ["Wheat from Canada", "Wool from Australia"], "b": ["x", "y"]}, index=[7, 3])
    pipeline = make_pipeline(EntityLinker(text="a"), EntityAwareVectorizer(min_df=1, max_df=1.0))
    matrix = pipeline.set_output(transform="pandas").fit_transform(frame)
    assert list(matrix.ids) == [7, 3]
    assert {"ENTITY/Canada", "ENTITY/Australia"} < set(pipeline.get_feature_names_out())


def test_a_finder_chooses_the_spans():
    text = "the soviet union sold Zorp to Canada's ally France"
    found = links(text, finder=lambda _: [(0, 16), (22, 26), (30, 38), (4, 10)])
    assert found == [("soviet union", "Soviet_Union"), ("Zorp", None), ("Canada", "Canada")]
    assert links(text, finder=lambda _: [Mention(22, 26, "Z")]) == [("Zorp", "Z")]
    with pytest.raises(ValueError, match="finder gave"):
        links(text, finder=lambda _: [(3, 99)])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"threshold": 2}, "probability"),
        ({"aliases": ["AWS"]}, "dict"),
        ({"aliases": {"AWS": None}}, "strings"),
        ({"aliases": {"!!": "A"}}, "cannot be used"),
        ({"blocked": "Canada"}, "list"),
        ({"finder": "stanza"}, "function"),
        ({"knowledge_base": "nowhere"}, "known names"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=message):
        EntityLinker(**parameters).fit(["text"])


PIECES = [
    *["Soviet", "Union", "Georgia", "Java", "Michael", "Paris", "Steve", "Jobs", "NATO", "U.S.", "Zorp"],
    *["the", "of", "van", "island", "software", "12", "東京"],
    *["'s", " ", " ", " ", "\n", "\n\n", ". ", ", ", "-", " (", ") ", "🎉", "\ud800", "\u0301", "İ", "\0"],
]
documents = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map(" ".join)


@settings(derandomize=True, max_examples=120, deadline=None)
@given(st.lists(documents, min_size=1, max_size=4), st.sampled_from([None, {"Zorp": "Z", "Paris": "P"}]))
def test_mentions_are_disjoint_spans_that_do_not_depend_on_the_batch(batch, aliases):
    step = EntityLinker(threshold=0.05, aliases=aliases)
    for text, document in zip(batch, step.transform(batch), strict=True):
        KnowledgeBase.load().memo.clear()
        assert step.transform([text]) == [document]
        assert document.text == text
        assert all(a.end <= b.start for a, b in pairwise(document.mentions))
        for start, end, _, score in document.mentions:
            assert text[start:end] == text[start:end].strip()
            assert 0.05 <= score <= 1


@pytest.mark.parametrize(
    "text", ["Canada sold wheat to the Soviet Union. " * 40, "Canada, Soviet Union, " * 40]
)
def test_a_long_text_is_linked_in_passages(monkeypatch, text):
    monkeypatch.setattr(annotation, "PASSAGE_LENGTH", 100)
    assert links(text) == [("Canada", "Canada"), ("Soviet Union", "Soviet_Union")] * 40


def test_a_text_is_linked_once_for_each_setting(monkeypatch):
    seen = []
    monkeypatch.setattr(
        linker, "annotate", lambda jobs, *rest: seen.extend(jobs) or annotation.annotate(jobs, *rest)
    )
    step = EntityLinker(aliases={"Zorp": "A"})
    clone(step).transform(["Zorp"] * 2)
    assert step.transform(["Zorp"])[0].mentions[0].entity == "A"
    assert len(seen) == 1
    step.aliases["Zorp"] = "B"
    assert step.transform(["Zorp"])[0].mentions[0].entity == "B"


def test_the_memo_forgets_the_oldest(monkeypatch):
    monkeypatch.setattr(memo, "MAX_MENTIONS", 7)
    results, mentions = memo.Memo(), (Mention(0, 1, "A"),)
    for key in "abc":
        results.put(key, mentions)
    assert [results.get(key) for key in "abc"] == [None, mentions, mentions]


@pytest.mark.parametrize("backend", ["threading", "dask"])
def test_workers_give_the_serial_links(monkeypatch, request, texts, backend):
    if backend == "dask":
        client = pytest.importorskip("distributed").Client(
            processes=False, threads_per_worker=2, dashboard_address=None
        )
        request.addfinalizer(client.close)
    serial = EntityLinker().transform(["", *texts])
    KnowledgeBase.load().memo.clear()
    monkeypatch.setattr(linker, "_MIN_PARALLEL_CHARACTERS", 20_000)
    with joblib.parallel_config(backend=backend):
        assert EntityLinker(n_jobs=2).transform(["", *texts]) == serial


def test_linking_needs_neither_torch_nor_gensim():
    code = "import sys, sktopic; sktopic.EntityLinker().transform(['Paris']); "
    code += "print({'torch', 'gensim'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
