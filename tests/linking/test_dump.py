import bz2
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sktopic import EntityLinker, KnowledgeBase
from sktopic.linking import store
from sktopic.linking.dump import counting, training, wikitext

TINY = Path(__file__).parent / "data" / "tiny.xml"


def build(dumps, path, **options):
    return KnowledgeBase.from_dump(dumps, path, **{"dim": 8, "n_jobs": 1, "verbose": False} | options)


def write_dump(path, pages, language="en"):
    body = "".join(
        f"<page><title>{title}</title><ns>0</ns><revision><text>{text}</text></revision></page>"
        for title, text in pages.items()
    )
    path.write_text(f'<mediawiki xml:lang="{language}">{body}</mediawiki>', encoding="utf-8")
    return path


def entities(knowledge_base, text):
    return [mention.entity for mention in EntityLinker(knowledge_base).transform([text])[0].mentions]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return build(TINY, tmp_path_factory.mktemp("built") / "tiny")


def test_counts_links_through_redirects_and_spellings(tiny):
    assert tiny.candidates("Zorba River") == [("Zorba_River", 2)]
    assert tiny.candidates("Republic of Quellia") == [("Quellia", 1)]
    assert tiny.candidates("Lake Miro") == [("Lake_Miro", 2)]
    assert tiny.similarity("ENTITY/Zorba_river", "ENTITY/Zorba_River") == pytest.approx(1)


def test_only_articles_are_entities(tiny):
    titles = {tiny.title(number) for number in range(tiny.info()["entities"])}
    assert titles == {"Zorba_River", "Zorba_(company)", "Quellia", "Ana_Velkor", "Lake_Miro"}


def test_a_sense_that_was_never_linked_can_win(tiny):
    assert dict(tiny.candidates("Zorba")) == {"Zorba_River": 1, "Zorba_(company)": 0}
    assert entities(tiny, "Zorba sells software and computers.") == ["Zorba_(company)"]
    assert entities(tiny, "Fish swim in the Zorba when it floods.") == ["Zorba_River"]


def test_compressed_parts_give_the_same_tables(tiny, tmp_path):
    head, *pages = TINY.read_text(encoding="utf-8").removesuffix("</mediawiki>\n").split("<page>")
    for number, part in enumerate([pages[:3], pages[3:]]):
        streams = [head, *(f"<page>{page}" for page in part), "</mediawiki>"]
        (tmp_path / f"{number}.xml.bz2").write_bytes(
            b"".join(bz2.compress(text.encode()) for text in streams)
        )
    parts = build(sorted(tmp_path.glob("*.bz2")), tmp_path / "parts")
    assert parts.fingerprint == tiny.fingerprint


def test_limits_keep_the_most_linked(tmp_path):
    small = build(TINY, tmp_path / "small", max_entities=2, max_vectors=12)
    assert small.info()["entities"] == 2
    assert len(small.tables.vectors) <= 13
    assert small.candidates("Zorba River")


@pytest.mark.parametrize(
    ("language", "pages", "text", "expected"),
    [
        ("ja", {"日本": "[[東京都|東京]]は[[日本]]の首都である。"}, "昨日東京に行った", ["東京都"]),
        (
            "ru",
            {"Россия": "Столица это [[Москва]]. Он жил в [[Москва|Москве]]."},
            "Мы были в Москве.",
            ["Москва"],
        ),
        ("ar", {"مصر": "عاصمة مصر هي [[القاهرة]]"}, "زرت القاهرة أمس", ["القاهرة"]),
    ],
)
def test_other_scripts(tmp_path, language, pages, text, expected):
    knowledge_base = build(write_dump(tmp_path / "dump.xml", pages, language), tmp_path / "built")
    assert knowledge_base.language == language
    assert entities(knowledge_base, text) == expected


def test_the_ranker_learns_a_cue_that_the_default_ignores(tmp_path, monkeypatch):
    """Two senses share all their context, but only one follows the determiner."""
    monkeypatch.setattr(training, "_MIN_EXAMPLES", 100)
    rng, pages = np.random.default_rng(0), {}
    names = [f"Zor{a}{b}" for a in "abcde" for b in "klmnop"]
    for number in range(300):
        uses = [
            f"the day saw the [[{name} (ship)|{name}]]."
            if rng.random() < 0.5
            else f"the day saw [[{name} (poet)|{name}]]."
            for name in rng.choice(names, 15, replace=False)
        ]
        pages[f"Page {number}"] = "\n".join(uses)
    learnt = build(write_dump(tmp_path / "dump.xml", pages), tmp_path / "built")
    for name in names:
        assert entities(learnt, f"the day saw the {name}.") == [f"{name}_(ship)"]
        assert entities(learnt, f"the day saw {name}.") == [f"{name}_(poet)"]


def test_markup_becomes_text_with_links():
    markup = (
        "'''A''' [[b c|d]]s &amp;amp; [[E#part|f]] [[File:x.png|thumb|a [[G]] map]]{{t|{{u}}|[[H]]}}"
        "&lt;!-- [[I]] --&gt; [http://x.org y] [[J]]"
    )
    block = f"<page><title>a</title><revision><text>{markup}</text></revision></page>".encode()
    [page] = wikitext.parse(block, wikitext.Site("en", "", frozenset()))
    assert page.text.split() == ["A", "ds", "&", "f", "J", "G", "H"]
    assert [(page.text[a:b], title) for a, b, title in page.links] == [
        ("ds", "B_c"),
        *zip("JGH", "JGH", strict=True),
    ]


def test_a_full_tally_forgets_the_rarest(monkeypatch):
    monkeypatch.setattr(counting, "_MAX_TALLY_ROWS", 2)
    tally = counting.Tally(["key"], "n")
    for keys in ([1, 2, 3], [3, 1], [3]):
        tally.add(pd.DataFrame({"key": keys, "n": 1}))
    assert sorted(tally.total().to_numpy().tolist()) == [[1, 2], [3, 3]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", b"", "no MediaWiki dump"),
        ("a.xml", b"<html></html>", "no MediaWiki dump"),
        ("a.xml", b"<mediawiki></mediawiki>", "no articles"),
        ("a.xml", TINY.read_bytes()[:-400], "incomplete"),
        ("a.xml", TINY.read_bytes().replace(b"</title>", b"", 1), "well-formed"),
        ("a.xml.bz2", bz2.compress(TINY.read_bytes())[:-20], "damaged"),
        ("a.xml.bz2", b"not bzip2", "damaged"),
    ],
    ids=range(7),
)
def test_a_bad_dump_is_named_and_leaves_nothing(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        build(tmp_path / name, tmp_path / "built")
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_rebuilding_is_all_or_nothing(tmp_path, monkeypatch):
    path = tmp_path / "built"
    first = build(TINY, path)
    fitted = EntityLinker(path).fit()
    assert entities(path, "Boats reach Lake Miro.") == ["Lake_Miro"]
    other = write_dump(tmp_path / "other.xml", {"Boats": "They sail on [[Miro Reservoir|Lake Miro]]."})

    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(store, "_checksum", interrupt)
        build(other, path)
    assert KnowledgeBase.load(path) is first
    assert {file.name for file in tmp_path.iterdir()} == {"built", "other.xml"}

    build(other, path)
    with pytest.warns(UserWarning, match="has changed"):
        assert fitted.transform(["Boats reach Lake Miro."])[0].mentions[-1].entity == "Miro_Reservoir"


def test_another_folder_is_never_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="other than a knowledge base"):
        build(TINY, tmp_path)
    assert (tmp_path / "thesis.txt").read_text() == "mine"
