import pickle

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sktopic import ETM, plot

pyLDAvis = pytest.importorskip("pyLDAvis")


def test_keeps_the_topics_numbers(analysis, top_terms):
    prepared = pickle.loads(pickle.dumps(plot.to_pyldavis(analysis)))
    assert prepared.topic_order == [0, 1, 2]
    assert np.argmax(prepared.topic_coordinates["Freq"]) == 2
    assert [prepared.sorted_terms(topic)["Term"].iloc[0] for topic in range(3)] == [
        terms[0] for terms in top_terms
    ]


def test_one_topic_and_markup_in_a_term(visit, tmp_path):
    pipeline = make_pipeline(CountVectorizer(analyzer=str.split), ETM(1)).fit(
        ["</script> a b", "</script> a c"]
    )
    assert "</script>" not in plot.to_pyldavis(pipeline).to_json()
    page = visit(plot.write_pyldavis(pipeline, None, tmp_path / "view.html"))
    assert "</script>" in page.locator("text.terms").all_text_contents()


def test_page_selects_topic_0_and_lights_a_terms_own_topic(fit, visit, tmp_path):
    top_terms = fit("ETM")[-1].top_terms(1)
    page = visit(plot.write_pyldavis(fit("ETM"), None, tmp_path / "view.html"))
    page.click("#ldavis-topic-up")
    assert page.input_value("#ldavis-topic") == "0"
    page.locator("#ldavis-topic0").dispatch_event("mouseout")
    page.locator("#ldavis-topic1").dispatch_event("mouseover")
    page.locator("#ldavis-topic1").dispatch_event("mouseout")
    assert page.locator("text.terms").first.text_content() == top_terms[0][0]
    page.locator("text.terms").first.dispatch_event("mouseover")
    page.wait_for_function(
        "() => [1, 2].every(k => +document.getElementById('ldavis-topic' + k).getAttribute('r') < 30)"
    )
    assert float(page.get_attribute("#ldavis-topic0", "r")) > 100
