"""What leaderboards and reports say after something is changed and run again."""

import html
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from fakes import Parrot, Toy, fixed, quiz

import subbench
from subbench import FunctionMetric, SubbenchError

RIGHT = {example.id: example.answer.text for example in Toy().test}


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def scores_by_name(store, **filters):
    return {row["model"]: row["worst"] for row in subbench.leaderboard(store, metric="f1", **filters).rows}


def evaluate(store, name, answers, label=""):
    (file := store.parent / name).parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(answers))
    return subbench.eval(predictions=f"{file}:label={label}", dataset=Toy(), out=store)


def test_a_corrected_predictions_file_has_its_name(store):
    evaluate(store, "mine.json", dict(list(RIGHT.items())[:5]))
    evaluate(store, "mine.json", RIGHT)
    assert scores_by_name(store) == {"mine": 100}
    notes = " ".join(subbench.leaderboard(store).notes)
    assert "Left out: 1 older, which --older shows" in notes
    assert "missing" not in notes
    assert scores_by_name(store, older=True, model="mine") == {"mine": 100, "mine (older)": 50}


def test_a_correction_that_is_undone_is_the_newest_again(store):
    for answers in RIGHT, RIGHT | {"test0": "no"}, RIGHT:
        evaluate(store, "mine.json", answers)
    assert scores_by_name(store) == {"mine": 100}


def test_a_corrected_model_has_its_name_in_a_published_copy_too(study, store, tmp_path):
    for outside in "0", "10":
        study(
            model=Parrot(name="mine") if outside == "0" else fixed("mine", "1", outside), dataset=quiz(), control=False
        )
        subbench.publish(store, to=tmp_path / "copy")
    assert scores_by_name(store) == scores_by_name(tmp_path / "copy") == {"mine": 50}


def test_corrected_data_has_its_name(study, store):
    study(dataset=Toy(test=Toy().test[1:]), metric="f1")
    study(metric="f1")
    assert subbench.leaderboard(store, dataset="toy").per_example().example.max() == 9


def test_two_systems_with_equal_predictions_are_both_ranked(store):
    evaluate(store, "a/out.json", RIGHT, label="first")
    evaluate(store, "b/out.json", RIGHT, label="second")
    subbench.eval(predictions=[RIGHT, RIGHT], dataset=Toy(), out=store)
    assert scores_by_name(store) == dict.fromkeys(["first", "second", "predictions-1", "predictions-2"], 100)


def test_a_new_label_renames_a_system(store):
    evaluate(store, "out.json", RIGHT)
    evaluate(store, "out.json", RIGHT, label="Ours")
    assert scores_by_name(store) == {"Ours": 100}


def test_two_recipes_are_two_entries_and_the_table_says_so(study, store):
    for epochs in 1, 2:
        study(model="baseline", epochs=epochs)
    results = subbench.leaderboard(store)
    assert set(scores_by_name(store)) == {"baseline:epochs=1", "baseline:epochs=2"}
    assert "recipes differ" in results.render("latex").partition(r"\caption")[2].partition("\n")[0]
    assert "epochs 1 for baseline:epochs=1" in " ".join(results.notes)
    assert "recipe" not in str(subbench.leaderboard(store, model="baseline:epochs=1"))


@pytest.mark.parametrize("version", [None, 1])
def test_a_changed_metric_scores_earlier_models_again(study, store, tmp_path, version):
    (file := tmp_path / "points").touch()
    for points, name in (10, "first"), (20, "second"):
        file.write_text(str(points))
        metric = FunctionMetric("points", lambda *_: float(file.read_text()), version=version and points)
        study(model=Parrot(name=name), metric=metric)
        subbench.publish(store, to=tmp_path / "copy")
    for folder in store, tmp_path / "copy":
        assert {row["model"]: row["worst"] for row in subbench.leaderboard(folder).rows} == {"first": 20, "second": 20}


def test_scores_of_two_forms_of_a_metric_in_two_stores_are_not_ranked_together(study, tmp_path):
    for version, name in (1, "first"), (2, "second"):
        study(model=Parrot(name=name), metric=FunctionMetric("m", lambda *_: 1, version=version), out=tmp_path / name)
    results = subbench.leaderboard(tmp_path / "first", tmp_path / "second")
    assert [row["model"] for row in results.rows if row["rank"]] == ["second"]
    assert "The metric 'm' has changed" in " ".join(results.notes)


def test_an_infinite_score_is_an_error(study):
    metric = FunctionMetric("ratio", lambda *_: float("inf"), range=(0, float("inf")))
    with pytest.raises(SubbenchError, match="'ratio' failed on example 'test.': it gave inf"):
        study(metric=metric)


def test_notes_count_the_sample_of_eval_size(study, store):
    study(dataset=None, train=Toy(), eval_size=12)
    assert (
        "The test split is a sample of 12 examples of toy, held out by document." in subbench.leaderboard(store).notes
    )


def test_predictions_for_just_the_sample_lack_nothing(store):
    sample = set(subbench.eval(predictions=RIGHT, dataset=Toy(), eval_size=4, out=store).per_example().id)
    results = subbench.eval(predictions={key: RIGHT[key] for key in sample}, dataset=Toy(), eval_size=4, out=store)
    assert not [note for note in results.notes if "missing" in note or "unknown" in note]


@pytest.mark.parametrize("second", [fixed("mine", "1", "10"), fixed("other", "1", "1")])
def test_a_later_study_does_not_take_a_grouping_away(study, store, second):
    study(model=fixed("mine", "1", "10"), dataset=quiz(40), seeds=2, group_by="half")
    study(model=second, dataset=quiz(40), seeds=2)
    assert subbench.leaderboard(store, model="mine").rows[0]["verdict"] == "unclear"
    assert subbench.leaderboard(store, model="mine", group_by="passage").rows[0]["verdict"] == "gap"


def test_a_subdomain_with_no_test_example_is_named_with_the_results(study, store):
    dataset = replace(quiz(lengths=(1, 2, 3)), test=quiz(lengths=(1, 2)).test)
    for results in study(dataset=dataset, axis="answer_length:edges=1/2"), subbench.leaderboard(store):
        assert "answer_length:edges=1/2: no test example is in: bin3." in results.notes


def test_an_axis_with_no_subdomain_in_the_test_is_an_error(store):
    dataset = Toy(
        *(
            tuple(replace(e, title=f"{e.id[:4]} {at % 2}") for at, e in enumerate(part))
            for part in (Toy().train, Toy().test)
        )
    )
    with pytest.raises(SubbenchError, match="None of the 10 test examples is in a subdomain.*only --test"):
        subbench.eval(predictions=RIGHT, dataset=dataset, axis="field:title", out=store)


def test_the_methods_paragraph_is_true_of_each_model(study, store, tmp_path):
    study(model=Parrot(name="small"), sizes=[5], control=False, metric="f1")
    study(model=Parrot(name="large"), sizes=[10, 20], seeds=2, metric="f1")
    study(model=Parrot(name="large"), axis="random", sizes=[10], control=False, metric="f1")
    subbench.report(store, to=tmp_path / "report")
    paragraph = html.unescape(re.search('class="paste">(.*)</p>', Path(tmp_path, "report/index.html").read_text())[1])
    assert "trained small on random samples of each subdomain: 5 examples, with 1 seed, on answer_length." in paragraph
    assert (
        "trained large on random samples of each subdomain: 10 and 20 examples, with 2 seeds and a mixed control, "
        "on answer_length; 10 examples, with 1 seed, on random."
    ) in paragraph


def table(count=60):
    return [
        {"context": f"{n} two three four", "question": "What?", "answer": f"{n} two three" if n % 3 == 0 else f"{n}"}
        for n in range(100, 100 + count)
    ]


@pytest.mark.parametrize("change", [lambda rows: rows[::-1], lambda rows: [row | {"note": "seen"} for row in rows]])
def test_sorting_a_file_or_adding_a_column_trains_nothing_and_forks_nothing(study, store, change):
    first = study(model="baseline", dataset=table())
    cells, leaderboard = set(store.glob("cells/*")), subbench.leaderboard(store)
    second = study(model="baseline", dataset=change(table()))
    assert set(store.glob("cells/*")) == cells
    assert second.rows == first.rows
    assert str(subbench.leaderboard(store)) == str(leaderboard)
    context_of = {f"row-{number}": row["context"] for number, row in enumerate(change(table()), 1)}
    assert all(row.prediction in context_of[row.id] for row in second.per_example().itertuples())


def test_predictions_by_row_number_follow_the_sorted_file(store):
    answers = {f"row-{number}": row["answer"] for number, row in enumerate(table(), 1)}
    scores = [
        subbench.eval(predictions=answers, test=rows, metric="exact_match", out=store).rows[0]["score"]
        for rows in (table(), table()[::-1])
    ]
    assert scores == [100, 0]


class FieldReader:
    name = "reader"

    def fingerprint(self):
        return ""

    def load(self):
        return self

    def run(self, sample, test, seed):
        return [sample[0].fields["hint"]] * len(test)


def test_a_plugins_model_and_metric_see_a_corrected_column(study, store):
    metric = FunctionMetric("hints", lambda answer, example: len(answer.text + example.fields["hint"]), version=1)
    for hint in "a", "bcd":
        study(model=FieldReader(), metric=metric, dataset=[row | {"hint": hint} for row in table()])
    assert [row["worst"] for row in subbench.leaderboard(store).rows] == [6]


def with_blanks(count):
    return [row | {"answer": ""} if number < count else row for number, row in enumerate(table(400))]


def test_a_few_blank_answers_are_unlabelled_rows(study, store, capsys):
    results = study(model="baseline", dataset=None, train=with_blanks(3), test=table(500)[400:])
    assert "abstain" not in capsys.readouterr().err.partition("Recipe:")[2].partition("\n\n")[0]
    assert "left out as unlabelled, with a blank answer: 3 rows" in " ".join(results.notes)


@pytest.mark.parametrize(
    ("rows", "abstain", "count"),
    [
        (with_blanks(3), None, 397),
        (with_blanks(3), True, 400),
        (with_blanks(4), None, 400),
        ([row | {"is_impossible": not row["answer"]} for row in with_blanks(3)], None, 400),
    ],
)
def test_blank_answers_are_unanswerable_if_they_are_many_or_meant(store, rows, abstain, count):
    answers = {f"row-{number}": row["answer"] for number, row in enumerate(rows, 1)}
    results = subbench.eval(predictions=answers, test=rows, abstain=abstain, out=store)
    assert (results.rows[0]["count"], results.rows[0]["score"]) == (count, 100)
    assert "unknown" not in " ".join(results.notes)


def test_two_systems_whose_files_have_one_name_both_stay(tmp_path):
    for folder, answer in ("first", "two"), ("second", "three"):
        (file := tmp_path / folder / "predictions.json").parent.mkdir()
        file.write_text(json.dumps({example.id: answer for example in Toy().test}))
        subbench.eval(dataset=Toy(), predictions=file, out=tmp_path / "store", metric="f1")
    assert {row["model"] for row in subbench.leaderboard(tmp_path / "store").rows} == {"predictions", "predictions (2)"}
