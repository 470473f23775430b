import csv
import sys
from html import unescape

import pytest
from fakes import Parrot, fixed, quiz

import subbench
from subbench import Answer, SubbenchError
from subbench.reporting.html.highlight import highlight_answers


def drawn(folder, figure, quantity):
    with (folder / "toy" / "parrot" / f"{figure}.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["quantity"] == quantity]
    return {(row["tested_on"], int(row["size"])): float(row["value"]) for row in rows}


def test_figures_compare_long_with_short_across_studies_and_stores(study, tmp_path):
    study(sizes=[5])
    study(sizes=[10], out=tmp_path / "second")
    written = subbench.report(tmp_path / "store", tmp_path / "second", to=(out := tmp_path / "out"))
    ratios, differences = {"short": 0.5, "long": 2, "all": 0.875}, {"short": -100, "long": 100, "all": -20}
    assert drawn(out, "figure-3", "F1 ratio") == {(t, size): ratios[t] for t in ratios for size in (5, 10)}
    assert drawn(out, "figure-5", "EM difference") == {(t, size): differences[t] for t in ratios for size in (5, 10)}
    assert ("long", 5) not in drawn(out, "figure-3", "EM ratio")  # Its divisor is zero.
    for kind, start in (("png", b"\x89PNG"), ("pdf", b"%PDF")):
        assert (out / "toy" / "parrot" / f"figure-3.{kind}").read_bytes().startswith(start)
    assert str(out / "toy/parrot/table-2.pdf") in [row["file"] for row in written.rows]
    lines = [
        [cell.strip() for cell in line.split("|")][-3:-1]
        for line in (out / "toy/parrot/table-2.md").read_text().splitlines()
    ]
    assert lines[-2:] == [["short", "1.00"], ["long", "3.00"]]


def test_two_versions_under_one_name_are_not_mixed(study, tmp_path):
    class Other(Parrot):
        def fingerprint(self):
            return "2"

    study(metric="f1")
    study(metric="f1", model=Other())
    subbench.report(tmp_path / "store", to=tmp_path / "out", older=True)
    assert sorted(path.name for path in (tmp_path / "out" / "toy").iterdir()) == ["parrot", "parrot-older"]


def test_a_half_finished_store_draws_no_comparison(study, tmp_path):
    with pytest.raises(subbench.StudyFailed):
        study(model=Parrot(on_long="raise", name=r"$\bad$"), control=False, metric="f1")
    written = subbench.report(tmp_path / "store", to=tmp_path / "out")
    assert {row["file"].rpartition("/")[2].partition(".")[0] for row in written.rows} == {
        "index",
        "curves-answer_length-f1",
        "matrix-answer_length-f1",
    }


def test_a_folder_that_is_no_store_is_named(tmp_path):
    with pytest.raises(SubbenchError, match="nowhere is no subbench store"):
        subbench.report(tmp_path / "nowhere", to=tmp_path / "out")


def test_a_study_that_was_killed_is_drawn_as_far_as_it_got(study, tmp_path):
    class Killed(Parrot):
        def run(self, sample, test, seed):
            return super().run(sample, test, seed) if len(sample) == 5 else sys.exit()

    with pytest.raises(SystemExit):
        study(model=Killed(), sizes=[5, 10], control=False, metric="f1")
    written = subbench.report(tmp_path / "store", to=tmp_path / "out")
    assert drawn(tmp_path / "out", "figure-5", "F1 difference") == {("short", 5): -50, ("long", 5): 50, ("all", 5): -10}
    assert "2 of 4 planned cells are not trained" in written.notes[0]


def test_the_page_tells_the_finding_its_cause_and_its_method(study, tmp_path):
    study(model=fixed("habit", "1", "10"), dataset=quiz(40), sizes=[5, 10], seeds=2, control=False, metric="f1")
    written = subbench.report(tmp_path / "store", to=tmp_path / "out")
    page = unescape((tmp_path / "out" / "index.html").read_text())
    for said in (
        "habit averages 100.0 f1 on that subdomain and 50.0 on the other",
        "On 20 of the 40 test examples of <bdi>short</bdi>",
        '<mark class="wrong">six</mark>',
        "random samples of each subdomain: 5 and 10 examples, with 2 seeds",
        "cluster-robust, over 40 passages",
        "--sizes 5,10 --seeds 2 --no-control",
        "This report quotes the dataset",
    ):
        assert said in " ".join(page.replace("\\\n", "").split())
    assert "quotes the dataset" in written.notes[-1]
    with (tmp_path / "out/toy/habit/why-answer_length.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["panel"] == "length, in words"]
    # Trained on short, it gives half of the long questions one word and half of them three.
    lengths = {("short", 1): 1, ("short", 3): 2, ("long", 1): 1, ("long", 3): 3}
    assert {(row["trained_on"], float(row["gold"])): float(row["value"]) for row in rows} == lengths


def test_curves_carry_the_intervals_of_the_scores(study, tmp_path):
    results = study(model=fixed("habit", "1", "10"), dataset=quiz(40), metric="f1")
    subbench.report(tmp_path / "store", to=tmp_path / "out")
    score = next(row for row in results.rows if (row["trained_on"], row["tested_on"]) == ("short", "long"))
    with (tmp_path / "out/toy/habit/curves-answer_length-f1.csv").open() as file:
        point = next(
            row for row in csv.DictReader(file) if (row["panel"], row["tested_on"]) == ("trained on short", "long")
        )
    assert float(point["low"]) == score["low"] < 50 < score["high"] == float(point["high"])


def test_a_store_of_evaluations_has_a_report(tmp_path):
    answers = {example.id: example.answer.text for example in quiz().test}
    subbench.eval(predictions=answers, dataset=quiz(), axis="answer_length", out=tmp_path / "store")
    subbench.report(tmp_path / "store", to=tmp_path / "out")
    assert "with no further training" in (tmp_path / "out" / "index.html").read_text()


@pytest.mark.parametrize(
    ("right", "wrong", "expected"),
    [
        (Answer("Bob", 8), Answer("Bob"), [("wrong", "Bob"), ("", " met "), ("right", "Bob")]),
        (Answer("Bob met", 0), Answer("met Bob", 4), [("right", "Bob "), ("right wrong", "met"), ("wrong", " Bob")]),
        (Answer(""), Answer("Ada"), [("", "Bob met Bob")]),
    ],
)
def test_both_spans_are_marked_where_they_lie(right, wrong, expected):
    assert highlight_answers("Bob met Bob", {"right": right, "wrong": wrong}) == expected


def test_a_long_passage_is_cut_around_its_marks():
    stretches = highlight_answers("far " * 500 + "Ada" + " off" * 500, {"right": Answer("Ada", 2000)})
    assert [names for names, _ in stretches] == ["", "right", ""]
    assert sum(len(text) for _, text in stretches) < 400


def test_models_whose_names_give_one_folder_get_two(study, tmp_path):
    study(model=[Parrot(name="org/Bird"), Parrot(name="org-bird")], metric="predicted_length", control=False)
    subbench.report(tmp_path / "store", to=tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out" / "toy").iterdir()) == ["org-Bird", "org-bird-2"]
