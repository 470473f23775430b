"""Where an answer is found in its passage, and when a row has none."""

import json

import pytest

import subbench
from subbench import Answer, Example
from subbench.data.checks import check_examples
from subbench.data.read import read_examples


def check(context, *answers):
    (example,), notices = check_examples([Example("1", context, "?", answers)], "test split")
    return example.answers, notices


@pytest.mark.parametrize(
    ("marked", "text"),
    [
        ("The start of |art.", "art"),
        ("An artist's |art", "art"),
        ("In 1990, |19 came.", "19"),
        ("From 3.5 and 5,000 to |5.", "5"),
        ("Cafe\u0301 or |Cafe", "Cafe"),
        ("A renew york, a |new york.", "new york"),
        ("|Ada's book names Ada.", "Ada"),
        ("It cost US|$5, then $5.", "$5"),
        ("他在|北京工作。北京。", "北京"),
        ("他用|GPU训练 GPU", "GPU"),
        ("Only |Japanese has it.", "Japan"),
    ],
)
def test_with_no_offset_a_whole_word_is_preferred(marked, text):
    answers, _ = check(marked.replace("|", ""), Answer(text))
    assert answers == (Answer(text, marked.index("|")),)


def test_an_offset_that_is_true_is_kept_even_inside_a_word():
    assert check("The start of art.", Answer("art", 6)) == ((Answer("art", 6),), [])
    assert check("DNA", Answer("NA", 1)) == ((Answer("NA", 1),), [])


def test_only_whole_words_make_an_answer_ambiguous():
    assert check("The start of art.", Answer("art"))[1] == []
    assert "more than once" in check("Is art art?", Answer("art"))[1][0]


@pytest.mark.parametrize(
    ("context", "texts", "answers"),
    [
        ("Ada won.", ["NA"], []),
        ("DNA and NATO", ["NA"], []),
        ("A banana.", ["nan"], []),
        ("Ada won.", ["NA", "Ada"], [Answer("Ada", 0)]),
        ("DNA of region NA.", ["NA"], [Answer("NA", 14)]),
    ],
)
def test_a_gold_na_is_no_answer_unless_it_is_a_word_of_the_passage(context, texts, answers):
    assert check(context, *map(Answer, texts)) == (tuple(answers), [])


def test_a_predicted_na_is_no_answer_unless_it_is_a_word_of_the_passage(tmp_path):
    gold = tmp_path / "gold.csv"
    gold.write_text("id,context,question,answer\n1,DNA.,?,\n2,Region NA.,?,NA\n3,Ada.,?,NA")
    predictions = tmp_path / "system.csv"
    predictions.write_text("id,prediction\n1,NA\n2,NA\n3,\n")
    results = subbench.eval(test=gold, predictions=predictions, metric="exact_match", out=tmp_path / "store")
    assert dict(results.per_example()[["id", "prediction"]].to_numpy()) == {"1": "", "2": "NA", "3": ""}
    assert results.rows[0]["score"] == 100


def test_a_title_of_na_is_no_title(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("title,context,question,answer\nNA,Ada.,?,Ada\nNATO,Bob.,?,Bob\n")
    assert [example.title for example in read_examples(path)] == ["", "NATO"]


@pytest.mark.parametrize("has_offset", [False, True])
@pytest.mark.parametrize(
    ("marked", "written"),
    [
        ("It was |Denver Broncos|.", "denver broncos"),
        ("It is |10\u00a0km| long.", "10 km"),
        ("In |New\r\n York| City.", "New York"),
        ("At |Levi's| Stadium.", "levi 's"),
        ("Große |Straße| 1", "STRASSE"),
        ("Zoe\u0308 in |Ko\u0308ln|.", "K\u00f6ln"),
        ("Zo\u00eb in |K\u00f6ln|.", "Ko\u0308ln"),
        ("The ﬁrst |ﬂight|.", "flight"),
        ("Because the |US| won.", "us"),
    ],
)
def test_an_answer_in_another_spelling_is_trained_on_as_the_passage_has_it(marked, written, has_offset):
    before, span, after = marked.split("|")
    answer = Answer(written, len(before) if has_offset else None)
    (example,), (notice,) = check_examples([Example("1", before + span + after, "?", (answer,))], "dataset")
    assert example.answers == (Answer(span, len(before)),)
    assert set(example.golds) == {span, written}
    assert "another case, spacing or Unicode form" in notice


def test_an_offset_chooses_between_spellings():
    assert check("Paris, or paris.", Answer("paris", 0))[0] == (Answer("Paris", 0),)
    assert check("Paris, or paris.", Answer("paris"))[0] == (Answer("paris", 10),)
    assert check("Ada met Ada.", Answer("ada", 7))[0] == (Answer("Ada", 8),)


@pytest.mark.parametrize(
    ("context", "text"), [("In Norway.", "NO"), ("A caf\u00e9.", "Cafe"), ("A cafe\u0301.", "Cafe")]
)
def test_a_part_of_a_word_in_another_spelling_is_not_the_answer(context, text):
    assert check(context, Answer(text))[0] == (Answer(text),)


@pytest.mark.parametrize(
    ("answers", "answer", "golds"),
    [
        *[(blank, "Bob", ("Bob",)) for blank in (None, "", " ", "NA", "[]", [], {"text": [], "answer_start": []})],
        (None, "Cy", ("Cy",)),
        (["Ada"], "Bob", ("Ada",)),
        ([], "unanswerable", ()),
        (None, None, ()),
    ],
)
def test_answer_stands_in_for_blank_answers(tmp_path, answers, answer, golds):
    record = {"context": "Ada met Bob.", "question": "?", "answers": answers, "answer": answer}
    path = tmp_path / "a.json"
    path.write_text(json.dumps([record]))
    assert read_examples(path)[0].golds == golds
