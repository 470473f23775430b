"""The figures and numbers that `subbench report` writes beside its page."""

import csv
import sys
from pathlib import Path

import pytest
from fakes import Parrot, fixed, quiz

import subbench


@pytest.fixture
def report(tmp_path):
    """Reports on the store of the `study` fixture, into the folder "out"."""
    return lambda *other_stores, **settings: subbench.report(
        tmp_path / "store", *other_stores, to=tmp_path / "out", **settings
    )


@pytest.fixture
def figures(tmp_path):
    """The folder that has a folder of figures for each model."""
    return tmp_path / "out" / "toy"


def read_points(path, **values):
    """Return the rows of a chart's CSV file that have these values."""
    with path.open() as file:
        return [row for row in csv.DictReader(file) if values.items() <= row.items()]


def read_values(path, quantity):
    """Return the values of one quantity, by the test subdomain and the size."""
    points = read_points(path, quantity=quantity)
    return {(point["tested_on"], int(point["size"])): float(point["value"]) for point in points}


def at_both_sizes(**values):
    return {(tested_on, size): value for tested_on, value in values.items() for size in (5, 10)}


def test_figures_compare_long_with_short_across_studies_and_stores(study, report, figures, tmp_path):
    study(sizes=[5])
    study(sizes=[10], out=tmp_path / "second")
    results = report(tmp_path / "second")
    folder = figures / "parrot"
    assert read_values(folder / "figure-3.csv", "F1 ratio") == at_both_sizes(short=0.5, long=2, all=0.875)
    assert read_values(folder / "figure-5.csv", "EM difference") == at_both_sizes(short=-100, long=100, all=-20)
    assert ("long", 5) not in read_values(folder / "figure-3.csv", "EM ratio")  # Its divisor is zero.
    assert (folder / "figure-3.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "figure-3.pdf").read_bytes().startswith(b"%PDF")
    assert str(folder / "table-2.pdf") in [row["file"] for row in results.rows]
    last_lines = (folder / "table-2.md").read_text().splitlines()[-2:]
    assert [line.replace("|", " ").split()[-2:] for line in last_lines] == [["short", "1.00"], ["long", "3.00"]]


def test_curves_carry_the_intervals_of_the_scores(study, report, figures):
    results = study(model=fixed("biased", "1", "10"), dataset=quiz(40), metric="f1")
    report()
    score = next(row for row in results.rows if (row["trained_on"], row["tested_on"]) == ("short", "long"))
    [point] = read_points(figures / "biased/curves-answer_length-f1.csv", panel="trained on short", tested_on="long")
    assert float(point["low"]) == score["low"] < 50 < score["high"] == float(point["high"])


def test_predicted_lengths_are_set_against_gold_ones(study, report, figures):
    study(model=fixed("biased", "1", "10"), dataset=quiz(40), seeds=2, control=False, metric="f1")
    report()
    points = read_points(figures / "biased/why-answer_length.csv", panel="length, in words")
    lengths = {(point["trained_on"], float(point["gold"])): float(point["value"]) for point in points}
    # Trained on short, it gives half of the long questions one word and half of them three.
    assert lengths == {("short", 1): 1, ("short", 3): 2, ("long", 1): 1, ("long", 3): 3}


def test_a_half_finished_store_draws_no_comparison(study, report):
    with pytest.raises(subbench.StudyFailed):
        study(model=Parrot(on_long="raise", name=r"$\bad$"), control=False, metric="f1")
    names = {Path(row["file"]).stem for row in report().rows}
    assert names == {"index", "curves-answer_length-f1", "matrix-answer_length-f1"}


def test_a_study_that_was_killed_is_drawn_as_far_as_it_got(study, report, figures):
    class Killed(Parrot):
        def run(self, sample, test, seed):
            return super().run(sample, test, seed) if len(sample) == 5 else sys.exit()

    with pytest.raises(SystemExit):
        study(model=Killed(), sizes=[5, 10], control=False, metric="f1")
    results = report()
    differences = read_values(figures / "parrot/figure-5.csv", "F1 difference")
    assert differences == {("short", 5): -50, ("long", 5): 50, ("all", 5): -10}
    assert "2 of 4 planned cells are not trained" in results.notes[0]


def test_two_versions_under_one_name_are_not_mixed(study, report, figures):
    class Other(Parrot):
        def fingerprint(self):
            return "2"

    study(metric="f1")
    study(metric="f1", model=Other())
    report(older=True)
    assert sorted(path.name for path in figures.iterdir()) == ["parrot", "parrot-older"]


def test_models_whose_names_give_one_folder_get_two(study, report, figures):
    study(model=[Parrot(name="org/Bird"), Parrot(name="org-bird")], metric="predicted_length", control=False)
    report()
    assert sorted(path.name for path in figures.iterdir()) == ["org-Bird", "org-bird-2"]
