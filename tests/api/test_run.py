from dataclasses import dataclass, replace
from random import Random

import pytest
from fakes import RUNS, Log, Parrot, Toy, example, examples, scores

import subbench
from subbench import Answer, FunctionMetric, QuantileAxis, SubbenchError
from subbench.store.store import Store


@pytest.fixture(autouse=True)
def no_earlier_runs():
    RUNS.clear()


def samples():
    return [[e.id for e in sample] for sample, _, _ in RUNS]


def test_the_matrix_has_the_hand_worked_scores(study):
    results = study(control=False)
    # One word against three has a precision or a recall of 1/3, so an F1 of 50.
    assert scores(results) == {
        ("short", "short"): 100,
        ("short", "long"): 50,
        ("short", "all"): 80,
        ("long", "short"): 50,
        ("long", "long"): 100,
        ("long", "all"): 70,
    }
    assert scores(results, "exact_match")["short", "all"] == 60
    assert {row["tested_on"]: row["count"] for row in results.rows} == {"short": 6, "long": 4, "all": 10}
    assert "The gap, 50.0," in " ".join(str(results).split())


def test_rows_have_the_promised_columns(study):
    promised = (
        "dataset axis model trained_on size tested_on metric score low high count seeds gap gap_low gap_high verdict"
    )
    assert list(study().to_pandas()) == [*promised.split(), "matched_on"]


def test_the_control_draws_from_all_subdomains_and_stays_out_of_the_gap(study):
    results = study(sizes=[40])
    assert [len({len(e.answer.text.split()) for e in sample}) for sample, _, _ in RUNS] == [1, 1, 2]
    assert ("mixed", "all") in scores(results)
    assert "The gap, 50.0," in " ".join(str(results).split())


def test_a_second_run_and_a_new_metric_train_nothing(study):
    first = study()
    RUNS.clear()
    assert study().rows == first.rows
    assert scores(study(metric="predicted_length"), "predicted_length")["long", "short"] == 3
    assert RUNS == []


def test_another_option_seed_sample_or_test_is_another_cell(study):
    study(control=False)
    other_test, other_train = Toy(test=examples("other", 6, 4)), Toy(train=examples("other", 60, 40))
    for change in ({"model": Parrot(seconds=1e-6)}, {"seeds": 2}, {"dataset": other_test}, {"dataset": other_train}):
        RUNS.clear()
        study(control=False, **change)
        assert len(RUNS) == 2, change


def test_mixed_cells_serve_several_axes(study):
    digits = QuantileAxis("last_digit", lambda e: int(e.id[-1]))
    study(axis=["answer_length", digits])
    assert len(RUNS) == 5


def test_samples_nest_and_never_repeat_an_example(study):
    study(sizes=[10, 40], seeds=2, control=False)
    small, _, large, _, other_seed, *_ = samples()
    assert large[:10] == small != other_seed
    assert len(set(large)) == 40


def test_samples_depend_neither_on_the_order_of_rows_nor_on_the_rest_of_the_study(study, tmp_path):
    study()
    alone = samples()
    RUNS.clear()
    shuffled = Toy(train=tuple(Random(0).sample(Toy().train, 100)))
    study(dataset=shuffled, sizes=[5, 10], seeds=2, out=tmp_path / "other")
    assert all(sample in samples() for sample in alone)


def test_the_first_seed_and_small_sizes_run_first(study):
    study(sizes=[20, 5], seeds=2, control=False)
    assert [(seed, len(sample)) for sample, _, seed in RUNS[::2]] == [(1, 5), (1, 20), (2, 5), (2, 20)]


def test_a_model_sees_no_gold_answer(study):
    study(dataset=Toy(test=tuple(replace(e, fields={"gold": "x"}) for e in Toy().test)))
    assert {(e.answers, len(e.fields)) for _, test, _ in RUNS for e in test} == {((), 0)}


def test_eval_size_gives_every_model_the_same_test(study):
    study(eval_size=7, model=[Parrot(), Parrot(seconds=1e-6)])
    assert len({tuple(test) for _, test, _ in RUNS}) == 1
    assert len(RUNS[0][1]) == 7


def test_a_size_that_is_too_large_is_refused_with_the_largest_that_fits(study):
    with pytest.raises(SubbenchError, match=r"'long'.*--sizes 40"):
        study(sizes=[10, 41])
    assert RUNS == []


def test_default_sizes_are_cut_and_the_plan_says_so(tmp_path, capsys):
    results = subbench.run(axis="answer_length", model=Parrot(), dataset=Toy(), seeds=1, out=tmp_path / "store")
    assert {row["size"] for row in results.rows} == {40}
    assert "sizes are cut to 40" in capsys.readouterr().err


def test_a_tiny_subdomain_is_named_and_counts_only_in_all(study, capsys):
    class Words:
        name = "words"

        def fit(self, _examples):
            self.rules = {"1": "one", "3": "three", "5": "five"}
            return self

        def assign(self, examples):
            return [str(len(e.answer.text.split())) for e in examples]

    dataset = Toy((*Toy().train, example("rare", 5)), (*Toy().test, example("rare-test", 5)))
    results = study(axis=Words(), dataset=dataset, control=False)
    assert {row["tested_on"]: row["count"] for row in results.rows} == {"1": 6, "3": 4, "all": 11}
    assert any(note.startswith("Counted only in all: 1 test example ") for note in results.notes)
    assert "only in 'all': 5" in " ".join(capsys.readouterr().err.split())
    assert ("5", "5") in scores(study(axis=Words(), dataset=dataset, sizes=[1]))


def test_answers_of_one_length_are_an_error_that_names_the_empty_subdomain(study):
    with pytest.raises(SubbenchError, match=r"'answer_length'.*'long' is empty"):
        study(dataset=Toy(train=examples("train", 100, 0)))


def test_an_answer_that_is_not_in_its_context_is_never_trained_on(study, capsys):
    study(dataset=Toy(train=(*Toy().train, example("lost", 1, answers=(Answer("not here at all"),)))), sizes=[40])
    assert not any("lost" in sample for sample in samples())
    assert "first ids: lost" in capsys.readouterr().err


def test_examples_that_share_an_id_are_all_kept(study):
    results = study(dataset=Toy(test=tuple(replace(e, id="same") for e in Toy().test)))
    assert scores(results)["short", "all"] == 80


def test_a_dry_run_trains_and_writes_nothing(study, tmp_path):
    assert "3 cells: 0 in the store, 3 to train" in str(study(dry_run=True))
    assert RUNS == []
    assert not (tmp_path / "store").exists()


def test_a_slow_axis_is_pending_in_a_dry_run_and_fitted_once(study):
    fits = Log()

    class Slow:
        name = "slow"

        def fingerprint(self):
            return "1"

        def fit(self, examples):
            fits.append(1)
            return QuantileAxis("length", lambda e: len(e.answer.text.split())).fit(examples)

    assert "pending" in str(study(axis=Slow(), dry_run=True))
    assert fits == []
    assert study(axis=Slow()).rows == study(axis=Slow()).rows
    assert fits == [1]


@pytest.mark.parametrize(("fault", "cause"), [("raise", "ValueError: too long"), ("skip", "9 predictions for 10")])
def test_a_failed_cell_is_reported_and_leaves_no_gap(study, fault, cause):
    with pytest.raises(subbench.StudyFailed, match=cause) as caught:
        study(model=Parrot(on_long=fault), control=False)
    assert {trained_on for trained_on, _ in scores(caught.value.results)} == {"short"}
    assert "The gap" not in str(caught.value.results)


def test_a_broken_metric_fails_before_training(study):
    with pytest.raises(SubbenchError, match=r"metric 'big' failed on example 'test\d'.*from 0 to 100"):
        study(metric=FunctionMetric("big", lambda _prediction, _example: 101))
    assert RUNS == []


def test_a_metric_without_a_version_is_never_read_stale(study):
    for value in (1, 2):
        constant = FunctionMetric("constant", lambda _prediction, _example, value=value: value)
        assert set(scores(study(metric=constant), "constant").values()) == {value}


def test_workers_give_the_same_rows_from_other_processes(study, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    rows = study(workers=2, seeds=2).rows
    assert RUNS == []
    assert rows == study(seeds=2, out=tmp_path / "alone").rows
    store = Store(tmp_path / "store")
    details = [store.read_details(cell.key) for cell in store.read_studies()[0].cells]
    assert len({cell["process"] for cell in details}) == 2
    assert {cell["threads"] for cell in details} == {"3"}


def test_a_worker_that_dies_costs_only_its_cell(study):
    with pytest.raises(subbench.StudyFailed, match=r"3 of 6 cells failed.*worker died") as caught:
        study(model=Parrot(on_long="die"), workers=2, seeds=3, control=False)
    assert {(row["trained_on"], row["seeds"]) for row in caught.value.results.rows} == {("short", 3)}


def test_a_long_study_says_so_at_once_and_offers_a_quick_one(study, capsys, monkeypatch):
    monkeypatch.setattr("subbench.reporting.views.progress.LONG_SECONDS", 0.5)
    monkeypatch.setattr("subbench.reporting.views.progress._SECONDS_BETWEEN_ESTIMATES", 0)
    monkeypatch.setattr("subbench.execution.time_left._ENOUGH_SECONDS", 0)
    study(model=Parrot(seconds=0.2), seeds=3)
    said = capsys.readouterr().err
    assert said.count("This study will take") == 1
    assert said.index("subbench run --suite quick") < said.index("[1/9]")


def test_a_quick_models_pace_is_not_taken_for_that_of_a_model_not_yet_timed(study, capsys):
    quick, slow = Parrot(), Parrot("slow", seconds=0.1)
    study(model=[quick, slow])
    said = [line for line in capsys.readouterr().err.splitlines() if line.startswith("[")]
    assert "at least" in said[0]
    assert "about" in said[1]
    assert "one worker about" in str(study(model=[quick, slow], seeds=2, dry_run=True))
    assert "one worker at least" in str(study(model=[quick, Parrot("new", seconds=9)], seeds=2, dry_run=True))


def test_the_plan_gives_only_the_part_of_the_recipe_that_a_model_follows(study):
    assert "Recipe: epochs 2, max answer length 30." in " ".join(str(study(model="baseline", dry_run=True)).split())
    assert "Recipe" not in str(study(dry_run=True))


def test_a_store_ignores_itself_in_git_and_keeps_text_apart(study, tmp_path):
    import pyarrow.parquet as pq

    study()
    files = [file for file in (tmp_path / "store").rglob("*") if file.is_file()]
    assert {file.suffix for file in files} == {".json", ".parquet", ""}
    assert (tmp_path / "store" / ".gitignore").read_text().splitlines()[-1] == "*"
    content = {f: str(pq.read_table(f).to_pydict()) if f.suffix == ".parquet" else f.read_text() for f in files}
    assert {file.name for file, text in content.items() if "test1" in text} == {"text.parquet"}


def test_a_folder_of_other_files_is_not_taken_for_a_store(study, tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store" / "thesis.tex").touch()
    with pytest.raises(SubbenchError, match="no subbench store"):
        study()


def test_a_plain_field_of_a_model_is_part_of_its_cells_keys(study):
    @dataclass(frozen=True)
    class First(Parrot):
        words: int = 1

        def run(self, sample, test, seed):
            return [" ".join(e.context.split()[: self.words]) for e in test]

    assert [scores(study(model=First(words=words)))["short", "short"] for words in (1, 3)] == [100, 50]


def test_a_suite_must_name_two_recipes_apart(tmp_path):
    lines = ["dataset = 'demo'", "axis = 'random'", "model = 'google/bert_uncased_L-2_H-128_A-2'"]
    (suite := tmp_path / "s.toml").write_text("\n".join([*lines, "[[study]]", "epochs = 1", "[[study]]", "epochs = 3"]))
    with pytest.raises(SubbenchError, match="label="):
        subbench.run(suite=suite, dry_run=True, out=tmp_path / "store")


def test_a_model_that_cannot_be_saved_is_told_so(study):
    with pytest.raises(SubbenchError, match="can't be saved"):
        study(keep_models=True)


def test_a_model_that_never_answers_is_pointed_out(study):
    class Silent(Parrot):
        def run(self, sample, test, seed):
            return [""] * len(test)

    assert ["got no answer" in " ".join(study(model=model).notes) for model in (Silent(), Parrot())] == [True, False]
