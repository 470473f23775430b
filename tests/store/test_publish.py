import shutil
import subprocess

import pyarrow.parquet as pq
import pytest
from fakes import RUNS, Parrot, fixed, quiz

import subbench
from subbench import SubbenchError

MODEL, DATA = fixed("mine", "1", "10"), quiz(8, text="secret{} two three four five six")


@pytest.fixture
def folders(study, tmp_path):
    study(model=MODEL, dataset=DATA, seeds=2, group_by="half")
    subbench.publish(tmp_path / "store", to=tmp_path / "public")
    return tmp_path / "store", tmp_path / "public"


def contents(folder):
    files = [file for file in folder.rglob("*") if file.is_file() and ".git" not in file.parts]
    return " ".join(str(pq.read_table(f).to_pydict()) if f.suffix == ".parquet" else f.read_text() for f in files)


def test_the_copy_has_the_same_leaderboard_and_no_text(folders, tmp_path):
    full, public = folders
    assert "secret" in contents(full)
    assert "secret" not in contents(public)
    assert str(tmp_path) not in contents(public)
    assert str(subbench.leaderboard(public)) == str(subbench.leaderboard(full))
    assert subbench.leaderboard(public).rows == subbench.leaderboard(full).rows
    assert subbench.leaderboard(public).per_example().prediction.isna().all()


def test_the_copy_has_a_report_without_examples(folders, tmp_path):
    pages = []
    for stores in folders[1:], folders[::-1]:
        subbench.report(stores, to=tmp_path / "out")
        pages.append((tmp_path / "out" / "index.html").read_text())
    assert [("secret" in page, "quotes the dataset" in page, "Why a gap" in page) for page in pages] == [
        (False, False, True),
        (True, True, True),
    ]


def test_a_study_adds_cells_to_the_copy_which_git_still_tracks(folders, study):
    full, public = folders
    RUNS.clear()
    added = study(model=[MODEL, Parrot()], dataset=DATA, seeds=2, out=public)
    assert len(RUNS) == 6
    assert added.rows == study(model=[MODEL, Parrot()], dataset=DATA, seeds=2).rows
    assert "secret" not in contents(public)
    assert subbench.leaderboard(public).rows == subbench.leaderboard(full).rows
    subprocess.run(["git", "init", "-q"], cwd=public, check=True)
    tracked = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=public, text=True)
    assert len(tracked.splitlines()) == sum(f.is_file() and ".git" not in f.parts for f in public.rglob("*"))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"metric": "predicted_length"}, "holds no predictions.*'predicted_length'"),
        ({"keep_models": True}, "no models"),
    ],
)
def test_what_needs_text_is_refused_before_training(folders, study, change, reason):
    RUNS.clear()
    with pytest.raises(SubbenchError, match=reason):
        study(model=[Parrot(), MODEL], dataset=DATA, out=folders[1], **change)
    assert RUNS == []


def test_publishing_again_adds_new_cells_and_metrics(folders, study):
    full, public = folders
    study(model=MODEL, dataset=DATA, seeds=3, metric=["f1", "exact_match", "predicted_length"])
    subbench.publish(full, to=public)
    assert subbench.leaderboard(public).per_example().score.equals(subbench.leaderboard(full).per_example().score)


def test_nothing_else_is_written_over(folders, tmp_path):
    full, _ = folders
    shutil.copytree(full, tmp_path / "other")
    for to, reason in (
        (full / "copy", "lies in the store"),
        (tmp_path / "other", "holds text"),
        (tmp_path, "other files"),
    ):
        with pytest.raises(SubbenchError, match=f"{reason}.*--to"):
            subbench.publish(full, to=to)


def test_a_link_out_of_the_store_is_not_published(folders, tmp_path):
    (private := tmp_path / "private.json").write_text('{"token": "hush"}')
    (details := next(folders[0].glob("cells/*/cell.json"))).unlink()
    details.symlink_to(private)
    with pytest.raises(SubbenchError, match="leads out of the store"):
        subbench.publish(folders[0], to=tmp_path / "second")
    assert "hush" not in contents(tmp_path / "second")
