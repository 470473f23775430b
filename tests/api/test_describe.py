import pytest
from fakes import Toy, example

import subbench


def test_counts_shares_and_means():
    dataset = Toy(train=(*Toy().train, *[example(f"none{n}", 1, answers=()) for n in range(25)]))
    results = subbench.describe(axis="answer_length", dataset=dataset)
    found = [(r["split"], r["subdomain"], r["count"], r["share"], r["answer_length"]) for r in results.rows]
    assert found == [
        ("train", "short", 60, 0.48, 1),
        ("train", "long", 40, 0.32, 3),
        ("test", "short", 6, 0.6, 1),
        ("test", "long", 4, 0.4, 3),
    ]
    assert "25 of the 125 examples" in str(results)


def test_by_shows_where_two_axes_are_confounded():
    results = subbench.describe(axis="answer_length", by="answer_length:edges=2", dataset=Toy())
    shares = {(r["subdomain"], r["by_subdomain"]): r["share"] for r in results.rows if r["split"] == "train"}
    assert shares == {("short", "short"): 1, ("short", "long"): 0, ("long", "short"): 0, ("long", "long"): 1}
    assert "confounded: Cramér's V is 1.00" in str(results)
    assert "nearly independent" in str(subbench.describe(axis="answer_length", by="random", dataset="demo"))


def test_means_on_squad_are_the_papers(data):
    lengths = ["context_length", "question_length", "answer_length"]
    rows = subbench.describe(axis=[*lengths, "answer_position_char"]).rows
    means = [[round(row[name], 2) for name in lengths] for row in rows if row["split"] == "train"]
    assert means == [
        [84.53, 9.99, 3.09],
        [155.88, 10.14, 3.23],
        [119.12, 7.80, 3.25],
        [120.76, 13.57, 3.03],
        [119.08, 10.18, 1.42],
        [120.79, 9.88, 5.77],
        [108.82, 9.83, 3.06],
        [130.74, 10.30, 3.26],
    ]


@pytest.mark.integration
def test_the_paper_suite_plans_680_models_for_squad(data, tmp_path):
    if (data / "newsqa" / "train").exists():
        pytest.skip("is about a folder that lacks NewsQA's training split")
    plan = " ".join(str(subbench.run(suite="paper", dry_run=True, out=tmp_path / "store")).split())
    assert "squad: 680 cells: 0 in the store, 600 to train, 80 pending" in plan
    assert "Left out: newsqa" in plan
