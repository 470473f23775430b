"""Text is UTF-8, or in the encoding that the user names."""

import pytest
from formats import HEADER, SAMPLE, read, write, write_rows

import subbench
from subbench import Answer, SubbenchError


@pytest.mark.parametrize("name", ["table.csv", "bare.json"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, name, encoding):
    path = write(tmp_path, name, SAMPLE[:-1])
    expected_rows = subbench.describe(axis="answer_position_char", test=path).rows
    path.write_bytes(path.read_bytes().decode().encode(encoding))
    # With no byte-order mark, UTF-16 can be valid UTF-8 as well. The error then shows its zero bytes.
    with pytest.raises(SubbenchError, match=r"--encoding|\\x00"):
        subbench.describe(axis="answer_position_char", test=path)
    assert subbench.describe(axis="answer_position_char", test=path, encoding=encoding).rows == expected_rows


def test_a_suite_as_windows_saves_it(tmp_path):
    text = 'axis = "answer_length"\ndataset = "demo"\n'
    (tmp_path / "a.toml").write_bytes(text.encode())
    (tmp_path / "b.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert subbench.describe(suite=tmp_path / "b.toml").rows == subbench.describe(suite=tmp_path / "a.toml").rows


def test_a_files_own_encoding_overrides_the_flag(tmp_path):
    test = write_rows(tmp_path / "a.csv", [HEADER, ["1", "José won", "Who?", "José", 0]], "cp1252")
    path = tmp_path / "p.json"
    path.write_text('{"1": "José"}', "utf-8")
    results = subbench.eval(test=test, predictions=f"{path}:encoding=utf-8", encoding="cp1252", out=tmp_path / "store")
    assert results.rows[0]["score"] == 100


def test_the_named_encoding_is_obeyed_even_if_the_bytes_are_also_utf_8(tmp_path):
    path = write_rows(tmp_path / "a.csv", [HEADER, ["1", "Ã© is garbled", "What?", "Ã©", 0]], "cp1252")
    assert read(path, encoding="cp1252")[0].answer == Answer("Ã©", 0)
