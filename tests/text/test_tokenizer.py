import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sktopic.text.tokenizer import batches, number_tokens, tokenize, tokenize_batch

AWKWARD = "abslO'’_- \n\u00a0\u0301\u200d\ufe0f1.🎉銀行がコーน้\ud800\0"
corpora = st.lists(st.text(AWKWARD, max_size=25) | st.text(max_size=25), max_size=5)
seeded = settings(derandomize=True, deadline=None, max_examples=150)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Canada's wheat, CANADA’S corn", "Canada s wheat CANADA S corn"),
        ("'Don't,' said O'Brien's farmers' union", "Don't said O'Brien s farmers union"),
        ("l'Union qu'il d’été dell'Italia", "l Union qu il d été dell Italia"),
        ("anti-Soviet U.S. snake_case __init__", "anti Soviet U S snake_case init"),
        ("cafe\u0301 हिन्दी مَدْرَسَة м'ясо", "cafe\u0301 हिन्दी مَدْرَسَة м'ясо"),
        ("🎉🎉ok ❤\ufe0fgreat \u0301lone", "ok great lone"),
        ("Soviet\u00a0Union\r\nleft\0now", "Soviet Union left now"),
        ("今年的小麦收成", "今年 的 小麦 收成"),
        ("𠮷 NHKの銀行が金利", "𠮷 NHK の 銀行 が 金利"),
        ("ธนาคารขึ้นดอกเบี้ย", "ธนาคาร ขึ้น ดอกเบี้ย"),
        ("\n\n", ""),
    ],
)
def test_words(text, expected):
    assert tokenize(text) == expected.split()


@seeded
@given(corpora)
def test_offsets_are_exact_and_no_letter_is_lost(texts):
    tokens = tokenize_batch(texts)
    for row, text in enumerate(texts):
        position, between = 0, ""
        for index in range(tokens.offsets[row], tokens.offsets[row + 1]):
            start, end = tokens.starts[index], tokens.ends[index]
            assert position <= start < end
            assert text[start:end] == tokens.words[index]
            position, between = end, between + text[position:start]
        assert not any(unicodedata.category(character)[0] == "L" for character in between + text[position:])


@seeded
@given(corpora)
def test_a_text_is_cut_the_same_alone_in_a_batch_and_when_numbered(texts):
    alone = [tokenize(text) for text in texts]
    assert tokenize_batch(texts).words == [word for words in alone for word in words]
    words, numbers, offsets = number_tokens(texts)
    assert len(set(words)) == len(words)
    assert [[words[n] for n in numbers[a:b]] for a, b in pairwise(offsets)] == alone


def test_numbers_agree_across_batches_and_in_very_long_texts():
    texts = [" ".join(f"w{i}" for i in range(size)) for size in (40_000, 3, 100_000, 5)]
    words, numbers, _ = number_tokens(texts)
    assert len(words) == 100_000
    assert [words[number] for number in numbers] == " ".join(texts).split()


@seeded
@given(corpora, st.integers(1, 40))
def test_batches_cover_the_texts_once(texts, size):
    assert [text for batch in batches(texts, size) for text in texts[batch]] == texts
