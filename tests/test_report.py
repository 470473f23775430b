import csv
import sys

import pytest
from fakes import Parrot

import subbench
from subbench import SubbenchError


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


def test_two_recipes_under_one_name_are_not_mixed(study, tmp_path):
    class Other(Parrot):
        def fingerprint(self):
            return "2"

    study(metric="f1")
    study(metric="f1", model=Other())
    subbench.report(tmp_path / "store", to=tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out" / "toy").iterdir()) == ["parrot", "parrot-2"]


def test_a_half_finished_store_draws_no_comparison(study, tmp_path):
    with pytest.raises(subbench.StudyFailed):
        study(model=Parrot(on_long="raise", name=r"$\bad$"), control=False, metric="f1")
    written = subbench.report(tmp_path / "store", to=tmp_path / "out")
    assert {row["file"].rpartition("/")[2].partition(".")[0] for row in written.rows} == {"curves-answer_length-f1"}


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
