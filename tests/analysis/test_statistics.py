"""Intervals, verdicts and ranks, against sums worked by hand and against simulations whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from fakes import Scripted, Toy, fixed, quiz
from matrices import matrix_from_rows

import subbench
from subbench import FunctionMetric, SubbenchError
from subbench.analysis.document_clusters import Documents, MatrixColumns
from subbench.analysis.estimates import ratio
from subbench.analysis.ranks import rank_ranges
from subbench.store.records import MetricRecord

ALWAYS, NEVER = fixed("always", "1", "1"), fixed("never", "0", "0")


@pytest.fixture
def board(study, tmp_path):
    def run(*models, **changes):
        usual = {"dataset": quiz(), "seeds": 2, "control": False, "metric": "f1"}
        study(model=list(models), **usual | changes)
        return {row["model"]: row for row in subbench.leaderboard(tmp_path / "store").rows}

    return run


def ranks(rows):
    return {name: (row["rank"], row["rank_last"]) for name, row in rows.items()}


def test_a_two_by_two_worked_by_hand(board, tmp_path):
    marks = {(1, 1): ("1111", "1110"), (1, 3): ("1000", "1000"), (3, 1): ("1100", "0100"), (3, 3): ("1110", "1100")}
    model = Scripted("mine", lambda trained, words, seed: marks[trained, words][seed - 1])
    rows = board(model, ALWAYS, NEVER, dataset=quiz(8))
    mine = rows["mine"]
    assert [mine[name] for name in ("in_subdomain", "out_of_subdomain", "gap", "worst")] == [75, 31.25, 43.75, 25]
    # The seeds' gaps are 50 and 37.5: a variance of the mean of 39.06, with 1 degree of freedom.
    # The documents' are 25, 50, 75 and 25, twice over: 61.38. A pseudo-example moves the gap by 25/8 or 75/8 in
    # one column, and by 31.25/8 or 68.75/8 in the other. Twice their squares add 373.54, and both have 7 degrees.
    # Together: an error of 21.77, with 7.87, so t is 2.313.
    assert (mine["gap_low"], mine["gap_high"]) == pytest.approx((-6.60, 94.10), abs=0.02)
    assert mine["verdict"] == "unclear"
    # Against "always", t is 68.75 / 25.52 with 7.70, so p is 0.03: enough alone, but not as Holm's second of three.
    assert ranks(rows) == {"always": (1, 2), "mine": (1, 3), "never": (2, 3)}
    pair = subbench.leaderboard(tmp_path / "store", model=["mine", "always"]).rows
    assert [(row["model"], row["rank"], row["rank_last"]) for row in pair] == [("always", 1, 1), ("mine", 2, 2)]


def test_a_three_by_three_worked_by_hand(board):
    marks = [("1111", "1111", "1110"), ("1100", "1100", "1100"), ("1000", "1000", "0000")]
    model = Scripted("mine", lambda trained, words, seed: marks[(words - trained) % 3][seed - 1])
    rows = board(model, ALWAYS, dataset=quiz(16, lengths=(1, 2, 3)), axis="answer_length:edges=1/2", seeds=3)
    found = [rows["mine"][name] for name in ("in_subdomain", "out_of_subdomain", "gap", "worst")]
    assert found == pytest.approx([275 / 3, 100 / 3, 175 / 3, 50 / 3])
    # Seeds: 62.5, 62.5 and 50 give 17.36, with 2. Documents: 16.7, 50, 100 and 66.7, four times over, give 60.19.
    # In each column, a pseudo-example moves the gap by 13.89/16 or 52.78/16, which adds 69.81. Both have 15.
    # Together: an error of 12.14, with 17.0, so t is 2.110.
    assert (rows["mine"]["gap_low"], rows["mine"]["gap_high"]) == pytest.approx((32.72, 83.94), abs=0.05)
    assert ranks(rows) == {"always": (1, 1), "mine": (2, 2)}


def test_one_seed_gives_an_interval_no_verdict_and_provisional_ranks(board, study):
    model = fixed("mine", "1", "1100")
    mine = board(model, seeds=1, dataset=quiz(16))["mine"]
    # Eight of 16 documents give 166.67, and eight pseudo-examples of 25/16 add 19.53: an error of 13.65. t is 2.131.
    assert (mine["low"], mine["high"]) == pytest.approx((20.92, 79.08), abs=0.01)
    assert (mine["verdict"], mine["provisional"]) == (None, True)
    assert "covers the test sample only" in " ".join(str(study(model=model, dataset=quiz(16))).split())


def test_the_verdict_is_the_first_that_applies(board):
    noisy = Scripted("noisy", lambda trained, words, seed: "1" if trained == words or seed == 1 else "1110")
    rows = board(NEVER, ALWAYS, fixed("biased", "1", "10"), noisy, dataset=quiz(200), metric="exact_match")
    verdicts = {"never": "undertrained", "always": "negligible", "biased": "gap", "noisy": "unclear"}
    assert {name: row["verdict"] for name, row in rows.items()} == verdicts


@pytest.mark.parametrize(
    ("outside", "advice"),
    [(("1", "0"), "More seeds would help"), (("1" * 39 + "0",) * 2, "More test examples would help")],
)
def test_an_unclear_gap_says_what_would_help(study, outside, advice):
    model = Scripted("mine", lambda trained, words, seed: "1" if trained == words else outside[seed - 1])
    assert advice in " ".join(str(study(model=model, dataset=quiz(40), seeds=2, control=False)).split())


def test_where_lower_is_better_ranks_the_worst_and_the_verdict_turn_round(board):
    errors = FunctionMetric("errors", lambda p, e: float(p.text != e.answer.text), range=(0, 1), higher_is_better=False)
    rows = board(fixed("biased", "1", "10"), ALWAYS, dataset=quiz(40), metric=errors)
    assert ranks(rows) == {"always": (1, 1), "biased": (2, 2)}
    assert [rows["biased"][name] for name in ("worst", "gap", "verdict")] == [0.5, -0.5, "gap"]


def test_models_with_other_numbers_of_seeds_are_compared(board):
    board(ALWAYS, dataset=quiz(40), seeds=3)
    assert ranks(board(fixed("biased", "1", "10"), dataset=quiz(40))) == {"always": (1, 1), "biased": (2, 2)}


@pytest.mark.parametrize(
    ("title", "group_by", "documents"),
    [
        (lambda number: f"title {number // 2}", None, "20 titles"),
        (lambda number: f"title {number // 10}", None, "40 passages"),
        (lambda number: f"title {max(number, 20)}", None, "40 passages"),
        (lambda number: f"title {number // 10}", "title", "4 titles"),
        (lambda number: "", "example", "80 examples"),
        (lambda number: "", "half", "2 values of half"),
    ],
)
def test_documents_are_titles_if_there_are_enough(study, tmp_path, title, group_by, documents):
    dataset = Toy(quiz().train, tuple(replace(e, title=title(at // 2)) for at, e in enumerate(quiz(40).test)))
    results = study(model=ALWAYS, dataset=dataset, group_by=group_by)
    for found in results, subbench.leaderboard(tmp_path / "store"):
        assert f"here {documents}." in " ".join(found.notes)


def test_one_studys_grouping_is_not_put_on_the_others(study, tmp_path):
    study(model=ALWAYS, dataset=quiz())
    study(model=NEVER, dataset=quiz(), group_by="example")
    assert "here 4 passages" in " ".join(subbench.leaderboard(tmp_path / "store").notes)
    assert "here 2 values of half" in " ".join(subbench.leaderboard(tmp_path / "store", group_by="half").notes)


def test_an_unknown_field_is_refused_before_training(study, tmp_path):
    with pytest.raises(SubbenchError, match="'nope'.*title, passage, example, half"):
        study(model=ALWAYS, dataset=quiz(), group_by="nope")
    assert not (tmp_path / "store").exists()


def test_one_document_gives_no_interval(board):
    always = board(ALWAYS, NEVER, dataset=quiz(1))["always"]
    assert [always[name] for name in ("low", "gap_high", "verdict", "rank_last")] == [None, None, "unclear", 2]


def test_eval_gives_the_gap_between_the_best_and_the_worst_subdomain(tmp_path):
    test = quiz(16).test
    answers = {e.id: e.answer.text if at % 4 != 1 else "wrong" for at, e in enumerate(test)}
    row = subbench.eval(predictions=answers, dataset=quiz(16), axis="answer_length", out=tmp_path / "store").rows[1]
    assert (row["tested_on"], row["score"], row["gap"], row["verdict"]) == ("long", 50, 50, "gap")
    # Eight of 16 documents give 166.67, and four pseudo-examples of 50/16 add 39.06. t is 2.131.
    assert (row["low"], row["high"]) == pytest.approx((19.43, 80.57), abs=0.01)
    # The subdomain that is all right adds two pseudo-examples of 100/16 to that: 78.13.
    assert (row["gap_low"], row["gap_high"]) == pytest.approx((14.09, 85.91), abs=0.01)


def test_a_ratio_of_proportional_scores_has_only_the_error_of_its_pseudo_examples():
    columns = MatrixColumns([], [None] * 400, Documents("passage", np.arange(400)))
    scores = np.tile([10.0, 20, 30, 50], 100)
    one, other = (columns.estimate_means({1: k * scores, 2: k * (scores + 5)}, (0, 200))["all"] for k in (2, 1))
    # The means are 60 and 30. A pseudo-example moves their ratio by 200/30/400 up, or 400/30/400 down. t is 1.966.
    assert ratio(one, other).interval() == pytest.approx((2 - 0.1036, 2 + 0.1036), abs=0.0001)


TRIALS, TRUTH = 2000, np.array([[0.6, 0.4], [0.45, 0.55]])
NOISES = {"even": (0.04, 0.1), "mostly seeds": (0.1, 0.05), "mostly documents": (0.02, 0.15)}


def simulated(generator, seeds, noise, systems=1):
    """Right or wrong answers on 48 documents of unequal size. Each kind of noise is uniform, and centred."""
    by_seed, by_document = NOISES[noise]
    numbers = np.repeat(np.arange(48), generator.integers(5, 45, 48))
    tested, hardness = generator.integers(2, size=len(numbers)), generator.random(len(numbers))
    columns = MatrixColumns("ab", np.array(list("ab"))[tested], Documents("title", numbers))
    of_document = generator.uniform(-0.12, 0.12, 48)[numbers]
    for _ in range(systems):
        rows = {}
        for trained, name in enumerate("ab"):
            chance = TRUTH[trained, tested] + of_document
            chance = chance + generator.uniform(-by_document, by_document, (48, 2))[numbers, tested]
            chance = chance + generator.uniform(-by_seed, by_seed, (seeds, 2))[:, tested]
            draws = np.where(generator.random(chance.shape) < 0.8, hardness, generator.random(chance.shape))
            rows[name] = columns.estimate_means(dict(enumerate(100.0 * (draws < chance))), (0, 100))
        metric = MetricRecord("f1", "", (0, 100), True)
        yield matrix_from_rows(rows, columns, metric)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("seeds", [3, 5])
def test_intervals_hold_the_truth_and_equals_are_rarely_ranked_apart(seeds, noise):
    generator, held, apart = np.random.default_rng(seeds), 0, 0
    for _ in range(TRIALS):
        one, other = simulated(generator, seeds, noise, systems=2)
        low, high = one.gap.interval()
        held += low <= 15 <= high
        apart += rank_ranges([one.out_of_subdomain, other.out_of_subdomain], 1) != [(1, 2), (1, 2)]
    print(f"{seeds} seeds, {noise}: held {held / TRIALS:.2%}, apart {apart / TRIALS:.2%}")
    # The method's weakest case holds the truth in 92.2% of 24,000 trials, and 2,000 stray from that by 0.6 points.
    least = 0.91 if (seeds, noise) == (3, "mostly seeds") else 0.92
    assert least <= held / TRIALS <= 0.98
    assert apart / TRIALS <= 0.065
