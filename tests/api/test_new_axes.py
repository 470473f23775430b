"""`leaderboard`, `compare` and `report` cut stored predictions by an axis that was not in the study."""

from dataclasses import replace

import pytest
from fakes import Parrot, Silent, Toy
from planted import EXAMPLES, is_law, predict

import subbench
from subbench import SubbenchError

DATA = Toy(train=(), test=tuple(EXAMPLES[:200]))
SYSTEMS = [predict(examples=DATA.test), predict(is_law, seed=2, examples=DATA.test)]


@pytest.fixture
def store(tmp_path):
    subbench.eval(predictions=SYSTEMS, test=DATA, out=tmp_path / "store", axis="question_word")
    return tmp_path / "store"


@pytest.mark.parametrize("axis", ["field:topic", "context_length:bins=3", "field:year+question_word"])
@pytest.mark.parametrize("verb", [subbench.leaderboard, subbench.compare])
def test_a_new_axis_gives_what_eval_would_have(store, tmp_path, verb, axis):
    subbench.eval(predictions=SYSTEMS, test=DATA, out=tmp_path / "direct", axis=axis)
    before = sorted(store.rglob("*"))
    results = verb(store, axis=axis)
    assert results.rows == verb(tmp_path / "direct").rows
    assert sorted(store.rglob("*")) == before


def test_a_stored_axis_and_a_plugins_are_shown_together(store, tmp_path):
    (tmp_path / "lots.py").write_text(
        "import subbench\n@subbench.hookimpl\ndef subbench_axes():\n"
        "    return [subbench.QuantileAxis('lot', lambda example: int(example.id[1:]))]\n"
    )
    results = subbench.leaderboard(store, axis=["question_word", "lot"], plugin=tmp_path / "lots.py")
    assert {row["axis"] for row in results.rows} == {"question_word", "lot"}
    assert any(note.startswith("lot was not in the study") for note in results.notes)


def test_trained_rows_stay_and_have_no_gap_even_where_the_names_are_the_same(study, tmp_path):
    study(model=[Parrot(), Parrot("other", seconds=0.001)], seeds=2)
    axis = "answer_length:edges=2"  # Its subdomains are short and long too.
    results = subbench.leaderboard(tmp_path / "store", axis=axis, metric="f1")
    worst = {row["trained_on"]: (row["worst"], row["worst_on"], row["gap"]) for row in results.rows}
    assert worst.keys() == {"short (answer_length)", "long (answer_length)", "mixed"}
    assert worst["short (answer_length)"] == (50, "long", None)
    assert worst["long (answer_length)"] == (50, "short", None)
    assert {row["trained_on"] for row in subbench.compare(tmp_path / "store", axis=axis).rows} == worst.keys()


def test_a_report_takes_a_new_axis(store, study, tmp_path):
    study()
    subbench.report(store, axis="random", to=tmp_path / "report")
    page = (tmp_path / "report" / "index.html").read_text()
    assert "random was not in the study" in page
    assert "short (answer_length)" in page


def test_data_that_lacks_the_field_is_left_out_with_a_note(store, study):
    study()
    results = subbench.leaderboard(store, axis="field:topic")
    assert {row["kind"] for row in results.rows} == {"only tested"}
    assert any(note.startswith("field:topic leaves out toy") for note in results.notes)


@pytest.mark.parametrize("verb", [subbench.leaderboard, subbench.compare])
def test_a_published_copy_and_a_misspelt_axis_are_refused(store, tmp_path, verb):
    subbench.publish(store, to=tmp_path / "published")
    with pytest.raises(SubbenchError, match="A published copy holds no text"):
        verb(tmp_path / "published", axis="answer_length")
    with pytest.raises(SubbenchError, match="Did you mean 'answer_length'"):
        verb(store, axis="answer_lenght")
    assert verb(tmp_path / "published", store, axis="field:topic").rows == verb(store, axis="field:topic").rows


def test_removing_a_study_takes_its_files_columns_away(store):
    before = subbench.leaderboard(store, axis="field:topic").rows
    relabelled = [replace(example, fields={"topic": f"t{number % 2}"}) for number, example in enumerate(DATA.test)]
    subbench.eval(model=Silent(), test=Toy(train=(), test=tuple(relabelled)), out=store)
    assert {row["worst_on"] for row in subbench.leaderboard(store, axis="field:topic").rows} <= {"t0", "t1"}
    subbench.remove_from_store(store, model="silent", yes=True)
    assert subbench.leaderboard(store, axis="field:topic").rows == before


def test_the_methods_say_that_a_new_axis_was_not_trained_on(study, tmp_path):
    study()
    subbench.report(tmp_path / "store", axis="answer_length:edges=2", to=tmp_path / "report")
    page = (tmp_path / "report" / "index.html").read_text("utf-8")
    assert "We split toy into subdomains by answer_length (short" in page
    assert "fitted afterwards on the test examples." in page
    assert "and mixed (10 examples, 1 seed)." in page
