"""An accent is the same whether it is saved as one character or as two."""

import unicodedata

import pytest
from fakes import Toy
from formats import read

import subbench


def make_accented_records(*forms):
    """Return two questions on each of 40 passages in 20 documents. The rows take turns at the Unicode `forms`."""
    records = []
    for number in range(80):
        record = {
            "title": f"Zoë {number // 4}",
            "context": f"Wool was sold in Köln {number // 2} times.",
            "question": f"What did Zoë sell on day {number}?",
            "answer": "Wool" if number % 2 else "Wool was sold",
            "région": f"Zürich {number // 2 % 2}",
        }
        form = forms[number % len(forms)]
        records.append({name: unicodedata.normalize(form, text) for name, text in record.items()})
    return records


def test_a_columns_name_is_the_same_however_its_accent_is_saved():
    rows = subbench.describe(axis="field:re\u0301gion", test=make_accented_records("NFC")).rows
    assert [row["count"] for row in rows] == [40, 40]


def test_the_same_documents_are_held_out_however_accents_are_saved(tmp_path):
    def find_held_out_ids(*forms):
        folder = tmp_path / "-".join(forms)
        subbench.export(axis="answer_length", train=make_accented_records(*forms), to=folder)
        return {example.id for example in read(folder / "answer_length" / "short" / "test.jsonl")}

    ids = find_held_out_ids("NFC")
    assert len(ids) == 8
    assert find_held_out_ids("NFD") == ids
    assert find_held_out_ids("NFC", "NFD") == ids


@pytest.mark.parametrize(
    ("group_by", "documents"), [("title", "20 titles"), ("passage", "40 passages"), ("région", "2 values of région")]
)
def test_documents_and_leaks_are_found_however_accents_are_saved(study, group_by, documents):
    others = [
        {"context": example.context, "question": example.question, "answer": example.answer.text}
        for example in Toy().train
    ]
    results = study(
        dataset=None,
        train=[*make_accented_records("NFC"), *others],
        test=make_accented_records("NFC", "NFD"),
        group_by=group_by,
    )
    assert f"here {documents}." in " ".join(results.notes)
    assert "the test split has them too: 80 training examples" in " ".join(results.notes)
