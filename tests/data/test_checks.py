import pytest

import subbench
from subbench import Answer, Example, SubbenchError
from subbench.builtin.datasets.demo import Demo
from subbench.data.checks import check_examples
from subbench.data.read import read_examples


@pytest.mark.parametrize(
    ("context", "answer", "start", "notice"),
    [
        ("Bob met Bob", Answer("Bob", 7), 8, "nearest"),
        ("🎉🎉 Ada won", Answer("Ada", 5), 3, "nearest"),
        ("🎉🎉🎉🎉 a a", Answer("a", 9), 5, "nearest"),
        ("x\r\n\r\n\r\n\r\nab ab", Answer("ab", 8), 12, "nearest"),
        ("Bob met Ada", Answer("Ada ", 8), 8, "nearest"),
        ("Bob met Bob", Answer("Bob"), 0, "more than once"),
        ("Bob met Bob", Answer("Ada", 0), None, "not in the context"),
    ],
)
def test_offsets_are_repaired_and_reported(context, answer, start, notice):
    (example,), (said,) = check_examples([Example("q1", context, "?", (answer,))], "test split")
    assert example.answer.start == start
    assert notice in said
    assert "q1" in said


def test_a_context_is_never_normalised():
    examples = [Example("1", "One.\r\n\r\nAda won ", "?", (Answer("Ada", 8),))]
    assert check_examples(examples, "test split") == (examples, [])


def test_the_demos_offsets_need_no_repair():
    assert check_examples(Demo().load("train"), "training split")[1] == []


@pytest.mark.parametrize("content", [b"", b"{", b"[1]", b'{"data": [{}]}', b"\xff\xfe\x00"])
def test_a_bad_file_is_named(tmp_path, content):
    (path := tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(SubbenchError, match=r"bad\.json"):
        read_examples(path)


def test_a_count_of_all_of_a_file_is_not_given_as_that_of_its_training_part(capsys):
    records = [{"context": f"Ada met Ada in town {n}.", "question": "Who?", "answer": "Ada"} for n in range(50)]
    subbench.describe(train=records, axis="random")
    assert "50 of the dataset's examples had no offset" in capsys.readouterr().err
