"""Words, tokens and sentences are found by each language's rules."""

import pytest

from subbench import Answer, Example
from subbench.builtin.metrics import f1
from subbench.core.text import count_words, normalized_words, sentences_before, tokens_before


@pytest.mark.parametrize("language", ["zh", ""])
def test_chinese_is_counted_by_character_even_when_no_language_is_given(language):
    chinese = Example("1", "他在北京大学读书。", "哪里", (Answer("北京大学", 2),), language=language)
    assert f1(Answer("北京"), chinese) == pytest.approx(200 / 3)
    assert count_words(chinese.answer.text, chinese.language) == 4


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("en", "The “Die” – a film", ["“die”", "–", "film"]),
        ("de", "Die „Stadt“ eines Königs", ["stadt", "königs"]),
        ("es", "¿La casa de los Pérez?", ["casa", "de", "pérez"]),
        ("ar", "المدينة،", ["مدينة"]),
        ("zh", "《NFL 2016》年。", ["nfl", "2016", "年"]),
        ("hi", "भारत की।", ["भारत", "की"]),
    ],
)
def test_answers_are_normalised_by_their_languages_rules(language, text, words):
    assert normalized_words(text, language) == tuple(words)


def test_positions_in_other_scripts():
    assert tokens_before("他来了。她走了。", 5, "zh") == 5
    assert sentences_before("他来了。她走了。", 5, "zh") == 1
    assert tokens_before("भारत की राजधानी", 8, "hi") == 2
    assert sentences_before("Am 3. Mai kam er z. B. spät. Dann ging er.", 30, "de") == 1
    assert count_words("ที่นี่", "th") == 2
