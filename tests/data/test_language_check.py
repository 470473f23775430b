"""Data that is plainly not English is refused until its language is given, and English is never refused."""

from random import Random

import pytest

import subbench
from subbench import SubbenchError
from subbench.data.language_check import check_language
from subbench.data.read import read_examples


def count_examples(passages, question="?", **settings):
    records = [{"context": text, "question": question, "answer": text.split()[0]} for text in passages]
    return sum(row["count"] for row in subbench.describe(axis="random", test=records, **settings).rows)


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("de", "Die Stadt liegt an der Küste und ist mit dem Zug von Köln aus in {} Stunden zu erreichen."),
        ("fr", "La ville est sur la côte et le train pour Paris part dans {} heures avec les enfants."),
        ("nl", "Het dorp ligt aan de kust en is met een trein van {} uur te bereiken, voor wie dat wil."),
        ("ru", "Город стоит на берегу моря, и поезд идёт туда ровно {} часов каждый день."),
        ("tr", "Şehir kıyıda kurulmuştur, güneşli günlerde çocuklar için {} küçük köprü açılır."),
    ],
)
def test_a_dozen_short_passages_in_another_language_are_refused(language, sentence):
    passages = [sentence.format(number) for number in range(12)]
    with pytest.raises(SubbenchError, match="doesn't look like English"):
        count_examples(passages)
    assert count_examples(passages, language=language) == 12


def test_much_text_with_no_english_is_refused_whatever_its_language():
    passages = [f"Mji huu uko pwani, treni hufika saa {number} kila siku." for number in range(250)]
    with pytest.raises(SubbenchError, match="doesn't look like English"):
        count_examples([text * 2 for text in passages], "Treni hufika lini?")


@pytest.mark.parametrize("count", [30, 300])
@pytest.mark.parametrize(
    "template",
    [
        "Ada met Bob {}.",
        "Zoë met José in São Paulo, día {}. Renée paid.",
        "ERROR disk /dev/sda{} full, retry in 5 s; del tmp, su root, op failed, un mount as os user",
        "Pt {} c/o chest pain x2 d, BP 140/90, Na 135, given 5 μg fentanyl, α blocker, en route ER",
        "Rio de Janeiro {}: Vasco da Gama 2, La Paz 1; Ludwig van Beethoven, Otto von Bismarck",
    ],
)
def test_terse_generated_and_technical_english_is_accepted(template, count):
    assert count_examples([template.format(number) for number in range(count)], "What happened?") == count


def test_no_passage_of_real_english_is_refused(data):
    for file in "squad/dev-v1.1.json.gz", "newsqa/dev/NewsQA.jsonl.gz":
        examples = {example.context: example for example in read_examples(data / file)}
        assert len(examples) > 600
        for example in examples.values():
            check_language([example], "", file)


@pytest.mark.parametrize("language", ["ar", "de", "es"])
def test_any_five_passages_of_xquad_are_refused(data, language):
    examples = read_examples(data / f"xquad/xquad.{language}.json.gz")
    for seed in range(50):
        with pytest.raises(SubbenchError, match="doesn't look like English"):
            check_language(Random(seed).sample(examples, 5), "", "xquad")


def test_language_sets_the_rules_of_ones_own_files_only(tmp_path):
    records = [{"id": "1", "context": "Die Stadt.", "question": "Was?", "answer": "Die Stadt"}]
    settings = {"test": records, "predictions": {"1": "Stadt"}, "metric": "exact_match", "out": tmp_path}
    assert subbench.eval(**settings).rows[0]["score"] == 0
    assert subbench.eval(**settings, language="de").rows[0]["score"] == 100
    with pytest.raises(SubbenchError, match="--language is for your own data"):
        subbench.describe(axis="random", dataset="demo", language="de")
