"""Studies with a real pretrained model, which the first run downloads."""

import json
import shutil
from dataclasses import replace

import pytest
from fakes import Toy, scores

import subbench
from subbench import Encoder, SubbenchError, testing
from subbench.store.store import Store

TINY = "google/bert_uncased_L-2_H-128_A-2"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Encoder(TINY).checkpoint.download(), tmp_path / "model")


@pytest.mark.integration
def test_the_demo_learns_finds_a_gap_and_reruns_offline(cli):
    first = cli("run", "--suite", "demo", "--no-control", "--format", "json")
    rows = json.loads(first.stdout)
    f1 = {(row["trained_on"], row["tested_on"]): row["score"] for row in rows if row["metric"] == "f1"}
    assert min(f1["short", "short"], f1["long", "long"]) > 50
    assert f1["long", "long"] > f1["short", "long"] + 10
    assert "generated" in first.stderr

    again = cli("run", "--suite", "demo", "--no-control", "--format", "json", PYTHONPROFILEIMPORTTIME="1")
    assert json.loads(again.stdout) == rows
    assert not {"torch", "huggingface_hub"} & {line.split("|")[-1].strip() for line in again.stderr.splitlines()}


def test_a_models_options_override_the_flags_and_the_commit_is_pinned(study, tmp_path):
    study(model=f"{TINY}:epochs=1", epochs=3, batch_size=4, control=False)
    (record,) = Store(tmp_path / "store").read_studies()
    options = record.models[0].options
    assert (options["epochs"], options["batch_size"], options["learning_rate"]) == (1, 4, 3e-5)
    assert len(options["revision"]) == 40


def test_a_fine_tuned_checkpoint_is_marked(study, folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"architectures": ["BertForQuestionAnswering"]}))
    assert "already fine-tuned" in " ".join(str(study(model=str(folder), dry_run=True)).split())


@pytest.mark.parametrize(("settings", "advice"), [({"stride": 384}, "--stride"), ({"max_length": 600}, "512")])
def test_a_recipe_that_cannot_work_is_refused_before_training(study, tmp_path, settings, advice):
    with pytest.raises(SubbenchError, match=advice):
        study(model=TINY, **settings)
    assert not (tmp_path / "store").exists()


def test_an_unknown_model_is_named(study):
    with pytest.raises(SubbenchError, match=r"no model 'bert-base-uncasde'.*spelling"):
        study(model="bert-base-uncasde")


def test_a_kept_model_loads_and_scores_as_it_did_in_the_study(study, tmp_path):
    from transformers import AutoModelForQuestionAnswering

    settings = {"dataset": "demo", "eval_size": 60, "precision": "fp32", "out": tmp_path / "store"}
    trained = study(
        model=TINY, sizes=[64], batch_size=8, learning_rate=1e-3, control=False, keep_models=True, **settings
    )
    (kept,) = (tmp_path / "store" / "models").glob("*-long-64-seed1-*")
    assert not AutoModelForQuestionAnswering.from_pretrained(kept, output_loading_info=True)[1]["missing_keys"]
    again = subbench.eval(model=kept, axis="answer_length", **settings)
    for subdomain in ("short", "long"):
        assert scores(again)[None, subdomain] == scores(trained)["long", subdomain]


def test_eval_refuses_a_checkpoint_with_no_span_head(tmp_path):
    with pytest.raises(SubbenchError, match="not fine-tuned"):
        subbench.eval(model=TINY, dataset="demo", out=tmp_path / "store")


@pytest.mark.integration
def test_unanswerable_questions_are_learnt_predicted_and_scored(study):
    def make_half_unanswerable(examples):
        return tuple(
            replace(example, question="Why not?", answers=()) if number % 2 else example
            for number, example in enumerate(examples)
        )

    train = make_half_unanswerable(testing.examples("train", 1400))
    test = make_half_unanswerable(testing.examples("test", 60))
    dataset = Toy(train, test)
    results = study(
        axis="random",
        model=TINY,
        dataset=dataset,
        sizes=[600],
        epochs=4,
        batch_size=16,
        learning_rate=1e-3,
        control=False,
    )
    # Always answering, or never, gets half of them right at most.
    assert scores(results)["a", "all"] > 80


@pytest.mark.slow
def test_the_quick_suite_finds_an_answer_length_gap_on_squad(data, tmp_path):
    results = subbench.run(suite="quick", out=tmp_path / "store")
    f1 = scores(results)
    words = scores(results, "predicted_length")
    assert (f1["short", "short"] + f1["long", "long"] - f1["short", "long"] - f1["long", "short"]) / 2 >= 10
    assert words["long", "all"] > words["short", "all"]


@pytest.mark.slow
def test_distilbert_scores_as_its_model_card_says(data, tmp_path):
    results = subbench.eval(model="distilbert/distilbert-base-cased-distilled-squad", out=tmp_path / "store")
    assert [row["score"] for row in results.rows] == pytest.approx([87.0, 79.6], abs=0.3)


@pytest.mark.slow
def test_roberta_scores_on_squad_2_as_its_model_card_says(data, tmp_path):
    rows = subbench.eval(dataset="squad_v2", model="deepset/roberta-base-squad2", out=tmp_path).rows
    assert [row["score"] for row in rows] == pytest.approx([82.91, 79.87], abs=0.3)
