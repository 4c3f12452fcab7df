import pytest

from sktopic.text import EntityAwareVectorizer, get_stop_words

SAMPLES = {
    "en": "The war was over, and they said that we would not die in it if he had been there with us. Wheat.",
    "de": "Es ist vorbei, und die Menschen haben sich nicht mehr auf das Recht von uns verlassen. Weizen.",
    "fr": "La guerre est finie, et nous ne sommes pas dans une ville avec les gens qui sont pour elle. Blé.",
    "es": "El trabajo de los obreros no es para ellos, pero se hace con una pala que está en su casa. Trigo.",
    "ru": "Война закончилась, но они не знали, что это было так, и мы уже были там, где он был. Пшеница.",
    "ja": "銀行が金利を上げたので、これからはその影響について考えることになるという。小麦。",
    "zh": "我们的小麦收成很好，但是他们在这个地方也没有水，所以就把它卖了。",
}
CONTENT = {
    "en": "war",
    "de": "menschen",
    "fr": "guerre",
    "es": "trabajo",
    "ru": "война",
    "ja": "銀行",
    "zh": "小麦",
}


def fit(texts, **options):
    return EntityAwareVectorizer(min_df=1, max_df=1.0, **options).fit(texts)


@pytest.mark.parametrize("language", SAMPLES)
def test_the_language_is_found_and_its_content_words_stay(language):
    vectorizer = fit([SAMPLES[language]])
    assert vectorizer.languages_ == [language]
    assert CONTENT[language] in vectorizer.vocabulary_
    assert not get_stop_words(language) & set(vectorizer.vocabulary_)


def test_a_mixed_corpus_gets_each_languages_list():
    assert fit([SAMPLES["en"]] * 3 + [SAMPLES["de"]]).languages_ == ["en", "de"]


def test_english_words_that_are_german_stop_words_do_not_make_it_german():
    assert "war" in fit(["war die man hat war die"]).vocabulary_


def test_english_keeps_content_words():
    words = "computer world state system fire interest bill information research home"
    assert set(fit([words + " the don't we’ll"]).vocabulary_) == set(words.split())


def test_a_language_can_be_named():
    assert fit(["die Katze"], stop_words="German").terms_.tolist() == ["katze"]
    assert fit(["Die Katze"], stop_words="de", lowercase=False).terms_.tolist() == ["Katze"]
    with pytest.raises(ValueError, match="no stop words for 'klingon'"):
        fit(["text"], stop_words="klingon")
