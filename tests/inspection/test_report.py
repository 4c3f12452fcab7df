import dataclasses
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sktopic import ETM, Document, EntityAwareVectorizer, Mention, TermMatrix, tables, write_report
from sktopic.inspection.topics import readable

MARKUP = "</script><img/src=x/onerror=alert(1)>{{7*7}}<!--&amp;\"'"


@pytest.fixture(scope="module")
def report(fit, frame, tmp_path_factory):
    return write_report(fit("ETM"), frame, tmp_path_factory.mktemp("report") / "report.html", by="theme")


def shown_terms(page):
    return page.locator("#terms button").all_text_contents()


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def test_topic_k_is_topic_k_whatever_the_order(analysis, top_terms, frame, visit, tmp_path):
    page = visit(write_report(analysis, None, tmp_path / "report.html"))
    assert page.locator("#topic-list .badge").first.text_content() == "2"
    examples = tables.representative_documents(analysis, n=1)["text"]
    for topic, place in enumerate(["#map", "#stream", "#topic-list"]):
        page.locator(f'{place} [data-topic="{topic}"]').dispatch_event("click")
        assert page.text_content("#topic-number") == f"Topic {topic}"
        assert shown_terms(page)[:5] == list(map(readable, top_terms[topic]))
        assert f"{analysis.proportions[:, topic].mean():.1%}" in page.text_content("#topic-facts")
        assert page.locator("#examples p").first.text_content() == examples[topic]


def test_slider_ranks_as_the_table_does(texts, visit, tmp_path):
    padded = [text + " report" * 12 for text in texts]
    pipeline = make_pipeline(EntityAwareVectorizer(max_df=1.0), ETM(3, background=0, random_state=0)).fit(
        padded
    )
    page = visit(write_report(pipeline, padded, tmp_path / "report.html"), fragment="#topic-1")
    assert shown_terms(page)[0] == "report"
    page.focus("#relevance")
    for _ in range(7):
        page.keyboard.press("ArrowLeft")
    assert (
        shown_terms(page)[:10] == tables.terms(pipeline, relevance=0.3).query("topic == 1")["term"].tolist()
    )


def test_entities_link_to_wikipedia_and_are_highlighted(report, visit):
    page = visit(report)
    links = {link.get_attribute("href") for link in page.locator("#entities a").all()}
    assert links == {"https://en.wikipedia.org/wiki/Microsoft", "https://en.wikipedia.org/wiki/IBM"}
    assert set(page.locator("#examples a mark").all_text_contents()) == {"Microsoft", "IBM"}
    assert page.locator("#groups .clip").first.text_content() == "computing"


def test_links_to_another_languages_wikipedia(fit, frame, tmp_path):
    path = write_report(fit("ETM"), frame, tmp_path / "report.html", language="de")
    assert "https://de.wikipedia.org/wiki/" in path.read_text(encoding="utf-8")
    with pytest.raises(ValueError, match="language='de'"):
        write_report(fit("ETM"), frame, path, language="example.org/")


def test_search_and_browse_by_keyboard(report, fit, visit):
    page = visit(report)
    page.keyboard.press("/")
    page.keyboard.type("SOVIET un")
    assert page.locator(".found-term b").all_text_contents() == ["Soviet Union"]
    assert re.fullmatch(r"\d+ uses · Wikipedia", page.text_content(".found-term .hint"))
    assert not page.is_visible("#detail")
    diplomacy = tables.term_topics(fit("ETM"), "Soviet Union")["topic"][0]
    page.locator(".found-term .topic-link").first.press("Enter")
    assert page.inner_text("#topic-number") == f"TOPIC {diplomacy}"

    page.keyboard.type("/(zzz")
    assert "Nothing found" in page.text_content("#results-title")
    for key in ("Escape", "Tab", "Tab", "Home"):
        page.keyboard.press(key)
    assert page.inner_text("#topic-number") == "TOPIC 2"
    page.keyboard.press("ArrowDown")
    assert page.url.endswith(f"#topic-{1 - diplomacy}")
    page.locator("#trend").press("ArrowRight")
    assert re.match(r"200\d.*%.*documents", page.inner_text("#tooltip"), re.DOTALL)


def test_a_term_opens_its_search_and_back_returns(report, visit):
    page = visit(report, fragment="#topic-0")
    term = shown_terms(page)[0]
    page.locator("#terms button").first.click()
    assert page.locator(".found-term .badge").first.text_content() == "0"
    assert page.locator("#found .hit").first.text_content() == term
    page.go_back()
    page.wait_for_selector("#detail")
    assert shown_terms(page)[0] == term


def test_fits_a_phone(report, visit):
    page = visit(report, width=340, height=640)
    assert "2001-01-01 to 2005-12-21" in page.text_content(".masthead")
    page.click('#topic-list [data-topic="0"]')
    assert 0 <= page.locator("#topic-title").bounding_box()["y"] < 200
    assert overflow(page) == 0


def test_lists_the_topics_without_scripts(report, browser):
    page = browser.new_page(java_script_enabled=False, offline=True)
    page.goto(report.as_uri())
    assert all(term in page.inner_text("table") for term in ("wheat", "treaty", "software"))
    page.close()


def test_users_text_stays_text(visit, tmp_path):
    text = f"{MARKUP} word{MARKUP} \u2028 \ud83c {'x' * 300} 銀行"
    documents = [Document(text, 2001 + row, [Mention(0, len(MARKUP), MARKUP)], MARKUP) for row in range(3)]
    vectorizer = EntityAwareVectorizer(tokenizer=str.split, min_df=1, max_df=1.0)
    pipeline = make_pipeline(vectorizer, ETM(1, random_state=0)).fit(documents)
    groups = pd.Series([MARKUP] * 3, name=MARKUP)
    path = write_report(
        pipeline, documents, tmp_path / "report.html", title=MARKUP, labels=[MARKUP], by=groups
    )

    page = visit(path, width=360)
    assert page.title() == page.text_content("h1") == page.text_content("#topic-title") == MARKUP
    assert page.text_content("#examples mark") == page.text_content("#groups .clip") == MARKUP
    assert {MARKUP, f"word{MARKUP}"} <= set(shown_terms(page))
    assert re.fullmatch(
        r"https://en\.wikipedia\.org/wiki/[^<>\"]+", page.get_attribute("#entities a", "href")
    )
    assert overflow(page) == 0
    page.fill("#search", MARKUP)
    assert page.locator("#found .hit").first.text_content() == MARKUP
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2


def test_bare_model_on_a_plain_matrix(texts, visit, tmp_path):
    X = CountVectorizer().fit_transform(texts)
    page = visit(write_report(ETM(3, random_state=0).fit(X), X, tmp_path / "report.html"))
    assert page.locator("#sizes a").count() == 3
    assert re.fullmatch(r"x\d+", shown_terms(page)[0])
    assert page.locator("#detail h3:visible").all_text_contents() == ["Terms", "Similar topics"]


def test_only_empty_documents(fit, visit, tmp_path):
    data = pd.DataFrame({"text": ["", "the"], "date": [2001, 2002]})
    page = visit(write_report(fit("ETM"), data, tmp_path / "report.html", by="date"))
    assert "2 documents have no known term" in page.text_content(".masthead")
    assert "NaN" not in page.inner_html("main")


def test_unreadable_times_cost_only_the_timelines(fit, frame, tmp_path):
    with pytest.warns(UserWarning, match="no timelines.*'soon'"):
        path = write_report(fit("ETM"), frame.assign(date="soon"), tmp_path / "report.html")
    assert 'id="trend"' not in path.read_text(encoding="utf-8")


def test_holds_nothing_that_was_not_asked_for(fit, frame, tmp_path):
    data = frame.assign(text=frame["text"] + " Call 5550100.", author="A. Writer")
    page = write_report(fit("ETM"), data, tmp_path / "report.html").read_text(encoding="utf-8")
    assert "5550100" in page
    assert "A. Writer" not in page
    assert "5550100" not in write_report(fit("ETM"), data, tmp_path / "report.html", n_examples=0).read_text(
        "utf-8"
    )


def test_a_failure_keeps_the_earlier_report(fit, frame, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(ValueError, match="no column"):
        write_report(fit("ETM"), frame, path, by="absent")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_hundred_topics_of_100_000_long_documents_stay_under_5_mb(visit, tmp_path):
    rng = np.random.default_rng(0)
    n_documents, n_terms = 100_000, 30_000
    model = LatentDirichletAllocation(100, max_iter=1, random_state=0).fit(sparse.eye(2, n_terms))
    model.components_ = rng.exponential(size=(100, n_terms)) ** 8
    model.terms_ = np.array([f"ENTITY/東京都立大学_{column}" for column in range(n_terms)], dtype=object)
    cells = np.ones(n_documents), rng.integers(n_terms, size=n_documents), np.arange(n_documents + 1)
    X = TermMatrix(sparse.csr_matrix(cells, shape=(n_documents, n_terms)), terms=model.terms_)
    names = [Mention(start, start + 2, "Tokyo_Metropolitan_University") for start in range(0, 900, 3)]
    analysis = dataclasses.replace(
        tables.analyze(model, X[:2]),
        proportions=rng.dirichlet(np.ones(100), size=n_documents),
        counts=X,
        documents=[Document("東京と" * 1000, mentions=names)] * n_documents,
        times=rng.integers(1000, 2000, size=n_documents),
        index=pd.RangeIndex(n_documents),
    )
    path = write_report(analysis, None, tmp_path / "report.html", by=np.arange(n_documents) % 5000)
    assert path.stat().st_size < 5_000_000
    circles = visit(path).eval_on_selector_all(
        "#map circle", "all => all.map(c => [c.cx, c.cy, c.r].map(v => v.baseVal.value))"
    )
    x, y, radius = np.transpose(circles)
    overlaps = np.hypot(x - x[:, None], y - y[:, None]) < radius + radius[:, None]
    np.testing.assert_array_equal(overlaps, np.eye(100))
