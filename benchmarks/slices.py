"""Counts how often `discover` and the package sliceline find a planted slice, and how often they find one in noise.

    python -m benchmarks.slices PREDICTIONS.json
    python -m benchmarks.slices PREDICTIONS.json --sliceline 0.6 0.99      # After `pip install sliceline`.

The predictions are for SQuAD's dev set. Both tools get the same trials and the same conditions.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import subbench
from subbench.analysis.clustered_means import Indices
from subbench.core.grouping import group_items
from subbench.discovery.conditions import FEWEST_EXAMPLES, Condition, ConditionMaker, Mask, Threshold
from subbench.discovery.confirm import Outcomes, discover_slices
from subbench.registry.registry import Registry
from subbench.store.file_formats import Floats
from subbench.store.records import MetricRecord
from subbench.study.partitions import Partitioner
from subbench.study.settings import Settings
from subbench.study.splits import SplitLoader

PLANTED_SHARE = 0.03
PLANTED_LOSS = 20
_SHARE_TOLERANCE = 0.002
_LEAST_JACCARD = 0.5
_F1 = MetricRecord("f1", "", (0, 100), True)

Finder = Callable[[Floats, int], Mask | None]
"""Given the scores and a seed, it returns the first slice that a tool reports, if it reports any."""


@dataclass(frozen=True)
class Trials:
    """A system's scores on a test set, which each trial shuffles."""

    scores: Floats
    documents: Indices
    conditions: Sequence[Condition]

    @classmethod
    def on_squad(cls, predictions: Path) -> "Trials":
        with TemporaryDirectory() as store:
            table = subbench.eval(predictions=predictions, metric="f1", out=store, quiet=True).per_example()
        registry = Registry()
        splits = SplitLoader(registry).load(Settings(verb="eval"))
        conditions = ConditionMaker(splits, Partitioner(test_only=True)).make_for_all(registry, with_titles=False)
        return cls(table["score"].to_numpy(), table["document"].to_numpy(), conditions.conditions)

    @cached_property
    def plantable(self) -> list[Mask]:
        """Every slice of two conditions, on different axes, that has the right size."""
        pairs = combinations(self.conditions, 2)
        masks = (first.members & second.members for first, second in pairs if first.axis is not second.axis)
        return [mask for mask in masks if abs(mask.mean() - PLANTED_SHARE) <= _SHARE_TOLERANCE]

    def plant(self, seed: int) -> tuple[Floats, Mask]:
        """Shuffle the scores, and set so many of one slice's to zero that it loses `PLANTED_LOSS` on average."""
        generator = np.random.default_rng([1, seed])
        scores = generator.permutation(self.scores)
        planted = self.plantable[generator.integers(len(self.plantable))]
        scores[planted & (generator.random(len(scores)) < PLANTED_LOSS / scores.mean())] = 0
        return scores, planted

    def count_hits(self, find: Finder, trials: int) -> int:
        hits = 0
        for seed in range(trials):
            scores, planted = self.plant(seed)
            first = find(scores, seed)
            if first is not None and (first & planted).sum() >= _LEAST_JACCARD * (first | planted).sum():
                hits += 1
        return hits

    def count_false_finds(self, find: Finder, trials: int) -> int:
        shuffles = (np.random.default_rng([2, seed]).permutation(self.scores) for seed in range(trials))
        return sum(find(scores, seed) is not None for seed, scores in enumerate(shuffles))

    def find_with_subbench(self, scores: Floats, seed: int) -> Mask | None:
        confirmed = discover_slices(Outcomes(_F1, [scores]), self.conditions, self.documents, seed).confirmed
        return confirmed[0].slice.members if confirmed else None

    def find_with_sliceline(self, alpha: float, scores: Floats, seed: int) -> Mask | None:
        slicefinder = import_module("sliceline.slicefinder")
        finder = slicefinder.Slicefinder(alpha=alpha, k=1, max_l=2, min_sup=2 * FEWEST_EXAMPLES, verbose=False)
        finder.fit(self._features, 100 - scores)
        return np.asarray(finder.transform(self._features)[:, 0], bool) if len(finder.top_slices_) else None

    @cached_property
    def _features(self) -> Indices:
        return np.column_stack(list(self._list_feature_columns()))

    def _list_feature_columns(self) -> Iterator[Indices]:
        """sliceline tests only for equality, so each edge of a measure gets a column of its own."""

        def column_of(condition: Condition) -> tuple[str, float | None]:
            return condition.axis.name, None if not isinstance(condition, Threshold) else condition.edge

        for conditions in group_items(self.conditions, column_of).values():
            column = np.zeros(len(self.scores), np.intp)
            for number, condition in enumerate(conditions, 1):
                column[condition.members] = number
            yield column


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("predictions", type=Path)
    parser.add_argument("--planted", type=int, default=100, help="trials with a planted slice")
    parser.add_argument("--noise", type=int, default=500, help="trials with none")
    parser.add_argument("--sliceline", type=float, nargs="*", default=[], metavar="ALPHA")
    arguments = parser.parse_args()

    trials = Trials.on_squad(arguments.predictions)
    finders: dict[str, Finder] = {"subbench": trials.find_with_subbench}
    for alpha in arguments.sliceline:
        finders[f"sliceline, alpha={alpha}"] = partial(trials.find_with_sliceline, alpha)
    print(f"{len(trials.conditions)} conditions; {len(trials.plantable)} slices to plant.")
    for name, find in finders.items():
        started = time.process_time()
        hits = trials.count_hits(find, arguments.planted)
        false_finds = trials.count_false_finds(find, arguments.noise)
        seconds = (time.process_time() - started) / (arguments.planted + arguments.noise)
        print(
            f"{name}: {hits} hits of {arguments.planted}; a slice in {false_finds} of {arguments.noise} trials of "
            f"noise; {seconds:.2f} CPU seconds a trial.",
            flush=True,
        )


if __name__ == "__main__":
    main()
