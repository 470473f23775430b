"""Small subdomains get no false verdict, and no interval claims more than its few examples show."""

import re
from collections import Counter
from math import inf

import numpy as np
import pytest
from fakes import fixed, quiz
from hypothesis import given
from hypothesis import strategies as st
from matrices import matrix_from_rows

import subbench
from subbench.analysis.document_clusters import Documents, MatrixColumns
from subbench.analysis.estimates import p_value, ratio, weighted_sum
from subbench.analysis.load import load_matrices
from subbench.analysis.ranks import rank_ranges
from subbench.analysis.verdicts import judge_gap
from subbench.reporting.views.numbers import format_estimate
from subbench.reporting.views.sentences import explain_gap
from subbench.store.records import MetricRecord
from subbench.store.store_set import StoreSet
from subbench.study.settings import ViewSettings

TRIALS = 1000
SYSTEMS = ("bert_ensemble", "rnet_plus_ensemble", "match_lstm_ensemble", "logistic_regression")
PERCENT = MetricRecord("f1", "", (0, 100), True)
ERRORS = MetricRecord("errors", "", (0, inf), False)
TIED = [(1, 2), (1, 2)]


def columns_of(labels, documents=None):
    """Each example is a document of its own, unless `documents` are given."""
    documents = documents or Documents("example", np.arange(len(labels)))
    return MatrixColumns(sorted(set(labels)), labels, documents)


def matrix_of(columns, scores, metric=PERCENT):
    """`scores` has a list of each seed's scores for each row. The row "" makes it a model that was only tested."""
    rows = {
        name: columns.estimate_means(dict(enumerate(np.array(by_seed, float))), metric.range)
        for name, by_seed in scores.items()
    }
    return matrix_from_rows(rows, columns, metric)


def evaluated(columns, scores, metric=PERCENT):
    return matrix_of(columns, {"": [scores]}, metric)


def mean_of(scores, metric=PERCENT, seeds=1):
    return matrix_of(columns_of(["a"] * len(scores)), {"": [scores] * seeds}, metric).rows[""]["a"]


def holds(estimate, truth):
    low, high = estimate.interval()
    return low is not None and low <= truth <= high


def labels_of(**sizes):
    return np.repeat(list(sizes), list(sizes.values()))


def right_or_wrong(generator, chances):
    return 100.0 * (generator.random(np.shape(chances)) < chances)


@pytest.fixture(scope="module")
def squad(data, tmp_path_factory):
    """The documents of SQuAD's test, and four published systems' scores on each example, by system and metric."""
    store = tmp_path_factory.mktemp("squad")
    files = [f"{data}/predictions/squad1-{system}.json:label={system}" for system in SYSTEMS]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUBBENCH_CACHE", str(store / "cache"))
        subbench.eval(predictions=files, dataset="squad", metric=["f1", "exact_match"], out=store / "store")
    stores = StoreSet([store / "store"])
    scores = {}
    for matrix in load_matrices(stores, ViewSettings()):
        (cell,) = matrix.cells[""].values()
        scores[matrix.model.name, matrix.metric.name] = matrix.loaded.cells[cell].scores[matrix.metric.key]
    assert len(scores) == 2 * len(SYSTEMS)
    return matrix.columns.documents, scores


def columns_with(documents, subdomains, rest="rest"):
    """`subdomains` has the members of each. All other examples are in `rest`."""
    labels = np.full(len(documents.numbers), rest, object)
    for name, members in subdomains.items():
        labels[members] = name
    return MatrixColumns([*subdomains, *([rest] if rest else [])], labels, documents)


def shares(counts, what):
    """Prints their range, for docs/statistics.md."""
    values = [count / TRIALS for count in counts.values()]
    print(f"{what}: {min(values):.1%} to {max(values):.1%}")
    return values


@pytest.mark.parametrize("size", [3, 5, 10, 20, 50])
def test_a_chance_subdomain_is_rarely_a_gap_and_its_mean_is_covered(squad, size):
    documents, all_scores = squad
    generator = np.random.default_rng(size)
    gaps, covered = Counter(), Counter()
    for _ in range(TRIALS):
        columns = columns_with(documents, {"small": generator.choice(len(documents.numbers), size, replace=False)})
        for name, scores in all_scores.items():
            matrix = evaluated(columns, scores)
            gaps[name] += judge_gap(matrix).verdict == "gap"
            covered[name] += holds(matrix.rows[""]["small"], matrix.rows[""]["all"].value)
    assert max(shares(gaps, f"{size} examples, called a gap")) <= 0.06
    # Three examples of one title have no interval, which counts as a miss.
    assert min(shares(covered, f"{size} examples, covered")) >= 0.92


@pytest.mark.parametrize("sizes", [(3, 3), (5, 20), (3, 5, 5, 10, 10, 20)])
def test_several_small_subdomains_are_rarely_a_gap(squad, sizes):
    documents, all_scores = squad
    generator = np.random.default_rng(0)
    gaps = Counter()
    for _ in range(TRIALS):
        drawn = generator.choice(len(documents.numbers), sum(sizes), replace=False)
        parts = np.split(drawn, np.cumsum(sizes)[:-1])
        columns = columns_with(documents, dict(zip("abcdef", parts, strict=False)), rest=None)
        for metric in ("f1", "exact_match"):
            gaps[metric] += judge_gap(evaluated(columns, all_scores["bert_ensemble", metric])).verdict == "gap"
    assert max(shares(gaps, f"subdomains of {sizes}, called a gap")) <= 0.06


@pytest.mark.parametrize(("titles", "size"), [(2, 10), (2, 150), (3, 50)])
def test_a_subdomain_within_a_few_titles_is_rarely_a_gap(squad, titles, size):
    documents, all_scores = squad
    generator = np.random.default_rng(0)
    gaps = Counter()
    for _ in range(TRIALS):
        chosen = generator.choice(documents.count, titles, replace=False)
        members = generator.permutation(np.flatnonzero(np.isin(documents.numbers, chosen)))[:size]
        columns = columns_with(documents, {"small": members})
        for metric in ("f1", "exact_match"):
            gaps[metric] += judge_gap(evaluated(columns, all_scores["bert_ensemble", metric])).verdict == "gap"
    assert max(shares(gaps, f"{size} examples of {titles} titles, called a gap")) <= 0.06


@pytest.mark.parametrize(("metric", "least"), [("f1", 0.97), ("exact_match", 0.9)])
def test_ten_points_between_subdomains_of_500_are_found(squad, metric, least):
    documents, all_scores = squad
    scores = all_scores["bert_ensemble", metric]
    generator = np.random.default_rng(0)
    gaps = Counter()
    for _ in range(TRIALS):
        easy, hard = generator.choice(len(scores), (2, 500), replace=False)
        lowered = scores.copy()
        lowered[hard] *= generator.random(500) > 10 / scores.mean()
        columns = columns_with(documents, {"easy": easy, "hard": hard}, rest=None)
        gaps[metric] += judge_gap(evaluated(columns, lowered)).verdict == "gap"
    assert min(shares(gaps, f"10 points of {metric}, found")) >= least


@pytest.mark.parametrize("size", [3, 10])
def test_a_small_subdomain_of_a_trained_matrix_gives_no_false_verdict(size):
    """The true gap is 5 points, all of it on the small subdomain, where both rows are often all right."""
    labels = labels_of(large=500, small=size)
    columns = columns_of(labels)
    generator = np.random.default_rng(size)
    covered = negligible = 0
    for _ in range(TRIALS):
        hardness = generator.random(len(labels))
        trained_on_large = 100.0 * (hardness < np.where(labels == "small", 0.85, 0.95))
        trained_on_small = 100.0 * (hardness < 0.95)
        matrix = matrix_of(columns, {"large": [trained_on_large] * 3, "small": [trained_on_small] * 3})
        covered += holds(matrix.gap, 5)
        negligible += judge_gap(matrix).verdict == "negligible"
    assert covered / TRIALS >= 0.94
    assert negligible == 0


def test_a_small_subdomain_is_rarely_a_gap_by_a_metric_with_no_upper_limit():
    columns = columns_of(labels_of(large=1000, small=5))
    generator = np.random.default_rng(0)
    verdicts = [judge_gap(evaluated(columns, generator.poisson(0.2, 1005), ERRORS)).verdict for _ in range(TRIALS)]
    assert verdicts.count("gap") / TRIALS <= 0.06


@pytest.mark.parametrize(("size", "verdict"), [(3, "unclear"), (30, "unclear"), (300, "negligible")])
def test_it_takes_many_right_answers_to_show_that_a_gap_is_negligible(size, verdict):
    columns = columns_of(labels_of(a=size, b=size))
    perfect = [100] * (2 * size)
    assert judge_gap(evaluated(columns, perfect)).verdict == verdict
    assert judge_gap(matrix_of(columns, {"a": [perfect] * 3, "b": [perfect] * 3})).verdict == verdict


def test_ten_wrong_answers_beside_many_right_ones_are_still_a_gap():
    columns = columns_of(labels_of(large=500, small=10))
    assert judge_gap(evaluated(columns, [100] * 450 + [0] * 60)).verdict == "gap"


@pytest.mark.parametrize(("size", "ranks"), [(3, TIED), (30, [(1, 1), (2, 2)])])
def test_it_takes_more_than_three_examples_to_rank_all_right_above_all_wrong(size, ranks):
    assert rank_ranges([mean_of([100] * size), mean_of([0] * size)], 1) == ranks


WORST_CASES = {
    "a tiny subdomain": ({"a": 300, "b": 3}, [0.9, 0.6], [0.9, 0.6]),
    "one has 12 equally bad subdomains": (dict.fromkeys("abcdefghijkl", 200), [0.7] + [0.9] * 11, [0.7] * 12),
    "luck hides a tiny worst subdomain": ({"a": 500, "b": 3}, [0.8, 0.7], [0.7, 0.9]),
}


@pytest.mark.parametrize("case", WORST_CASES)
def test_systems_whose_worst_subdomains_are_equal_are_rarely_ranked_apart(case):
    sizes, *chances = WORST_CASES[case]
    columns = columns_of(labels_of(**sizes))
    generator = np.random.default_rng(0)
    counts = Counter()
    for _ in range(TRIALS):
        scores = [right_or_wrong(generator, np.repeat(chance, list(sizes.values()))) for chance in chances]
        first, second = (evaluated(columns, of_system).worst for of_system in scores)
        counts["apart"] += rank_ranges([first, second], 1) != TIED
        counts["first covered"] += holds(first, 100 * min(chances[0]))
        counts["second covered"] += holds(second, 100 * min(chances[1]))
    print(case, dict(counts))
    assert counts["apart"] / TRIALS <= 0.06
    assert min(counts["first covered"], counts["second covered"]) / TRIALS >= 0.93


def test_a_clearly_worst_subdomain_keeps_its_own_interval_and_is_ranked():
    columns = columns_of(labels_of(a=200, b=200))
    better = evaluated(columns, [100] * 340 + [0] * 60)
    worse = evaluated(columns, [100] * 280 + [0] * 120)
    assert worse.worst.interval() == worse.rows[""]["b"].interval()
    assert rank_ranges([worse.worst, better.worst], 1) == [(2, 2), (1, 1)]


def test_the_interval_of_the_worst_turns_round_where_lower_is_better():
    columns = columns_of(labels_of(a=100, b=100, c=20))
    scores = right_or_wrong(np.random.default_rng(0), np.full(220, 0.6))
    low, high = evaluated(columns, scores).worst.interval()
    mirrored = evaluated(columns, 100 - scores, MetricRecord("wrong", "", (0, 100), False))
    assert mirrored.worst.interval() == pytest.approx((100 - high, 100 - low))


@pytest.mark.parametrize("seeds", [1, 3])
def test_ten_of_ten_are_about_as_uncertain_as_the_exact_binomial_interval_says(seeds):
    exact = 100 * 0.025 ** (1 / 10)
    assert mean_of([100] * 10, seeds=seeds).interval() == pytest.approx((exact, 100), abs=1.5)
    assert mean_of([0] * 10, seeds=seeds).interval() == pytest.approx((0, 100 - exact), abs=1.5)


def test_a_large_sample_keeps_the_textbook_interval():
    # 80% of 10,000 has an error of 0.4.
    assert mean_of([100] * 8000 + [0] * 2000).interval() == pytest.approx((80 - 0.784, 80 + 0.784), abs=0.001)


def test_one_large_document_beside_two_small_ones_does_not_count_as_three():
    def freedom(sizes):
        documents = Documents("title", np.repeat(range(3), sizes))
        return evaluated(columns_of(["a"] * 90, documents), [100] * 90).rows[""]["a"].between_documents.freedom

    assert freedom([30, 30, 30]) == pytest.approx(2)
    assert 1 <= freedom([80, 9, 1]) < 1.3


def test_a_tiny_subdomain_widens_a_weighted_sum_only_as_far_as_its_weight():
    row = evaluated(columns_of(labels_of(large=1000, small=2)), [100, 0] * 501).rows[""]

    def width(weight):
        low, high = weighted_sum([row["large"], row["small"]], [1 - weight, weight], (0, 100)).interval()
        return high - low

    low, high = row["large"].interval()
    assert width(0) == pytest.approx(high - low)
    assert width(0.002) == pytest.approx(high - low, rel=0.02)
    assert width(0.5) == 100


def test_a_ratio_has_width_is_never_negative_and_has_no_interval_if_its_divisor_may_be_zero():
    perfect = mean_of([100] * 10)
    # Two pseudo-examples each move it by 0.1 up, and two down: an error of 0.2, and t is 2.262.
    assert ratio(perfect, perfect).interval() == pytest.approx((1 - 0.4524, 1 + 0.4524), abs=0.001)
    lucky = mean_of([100] + [0] * 9)
    assert ratio(lucky, perfect).interval()[0] == 0
    assert ratio(perfect, lucky).interval() == (None, None)


@pytest.mark.parametrize(("score", "limits"), [(0, (0, inf)), (0.1, (-inf, inf))])
def test_equal_scores_with_no_limit_to_go_by_have_no_interval_and_no_rank(score, limits):
    metric = MetricRecord("loss", "", limits, False)
    matrix = evaluated(columns_of(labels_of(a=7, b=7)), [score] * 14, metric)
    assert matrix.rows[""]["a"].interval() == (None, None)
    assert "no interval: the scores don't vary" in explain_gap(matrix)
    assert p_value(matrix.rows[""]["a"], matrix.rows[""]["b"]) == 1


@pytest.mark.parametrize(
    ("scores", "text"),
    [
        ([100] * 10, "100.0 [68.0, 100.0]"),
        ([60, 0, 0], "20.0 [0.0, 100.0]"),
        ([100, 0] * 500, "50.0 ±3.1"),
        ([100] * 10000, "100.0 [99.97, 100.00]"),
        ([50] * 10000, "50.0 [49.98, 50.02]"),
    ],
)
def test_a_margin_is_printed_only_where_it_is_true(scores, text):
    assert str(format_estimate(mean_of(scores), PERCENT)) == text


@given(
    st.lists(st.sampled_from([0, 0.4, 33.3, 99.9, 100]), min_size=1, max_size=6),
    st.sampled_from([2, 3, 10, 100, 3000]),
)
def test_no_printed_interval_is_empty_or_leaves_the_range(pattern, size):
    scores = np.resize(pattern, 2 * size)
    matrix = matrix_of(columns_of(labels_of(a=size, b=size)), {"a": [scores] * 2, "b": [scores[::-1]] * 2})
    for estimate, lowest in (matrix.rows["a"]["b"], 0), (matrix.in_subdomain, 0), (matrix.worst, 0), (matrix.gap, -100):
        number = format_estimate(estimate, PERCENT)
        if number.ends:
            low, high = map(float, number.ends)
        else:
            low, high = (round(float(number.text) + sign * float(number.margin), 1) for sign in (-1, 1))
        assert lowest <= low < high <= 100


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_every_format_prints_the_ends_of_ten_right_answers(study, format):
    text = str(study(model=fixed("always", "1", "1"), dataset=quiz(10), seeds=2, format=format))
    assert re.search(r"100\.0[^±]{1,20}68\.0, 100\.0", text)
    assert not re.search(r"(±|\\pm\$)0\.0", text)


def test_a_report_prints_the_ends_of_ten_right_answers(study, tmp_path):
    study(model=fixed("always", "1", "1"), dataset=quiz(10), seeds=2, metric="f1", control=False)
    subbench.report(tmp_path / "store", to=tmp_path / "report")
    page = (tmp_path / "report" / "index.html").read_text()
    assert "100.0 <small>[68.0, 100.0]</small>" in page
    assert "±0.0" not in page


def test_a_sentence_tells_the_ends_of_a_narrow_interval_apart():
    matrix = evaluated(columns_of(labels_of(a=20000, b=20000)), [100] * 40000)
    assert "Its 95% interval, -0.02 to 0.02, lies within 2 of zero" in explain_gap(matrix)
