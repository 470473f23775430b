"""How a study was done: its settings and versions, and a paragraph to paste into a paper."""

from collections.abc import Iterator, Sequence
from typing import Any

from subbench.analysis.matrix import Matrix
from subbench.core.contracts import ALL
from subbench.core.specs import as_written
from subbench.core.words import amounts, counted, listed
from subbench.reporting.blocks import Table
from subbench.reporting.charts import metric_name
from subbench.reporting.findings import documents_of
from subbench.study.records import ModelRecord, StudyRecord
from subbench.study.settings import SHARED
from subbench.study.shelf import Shelf


def paragraph(found: Sequence[Matrix], shelf: Shelf) -> str:
    """For the complete matrices of one dataset. It tells what was done, not what was planned."""
    first = found[0]
    versions = listed(study.versions.get("subbench", "") for study, _ in shelf.sources_of(first.study))
    axes = {m.axis.name: "; ".join(f"{name}: {rule}" for name, rule in m.axis.subdomains.items()) for m in found}
    split = listed(f"{name} ({rules})" for name, rules in axes.items() if name)
    tested = f"{counted(first.columns.counts[ALL], 'test example')} by {listed(map(metric_name, found))}"
    documents = f"between test documents (cluster-robust, over {documents_of(first)})"
    said = [f"We used subbench {versions}, which follows Lyu, Foster and Graham (2022)."]
    said += [f"We split {first.study.dataset} into subdomains by {split}."] if split else []
    if not first.trained:
        return " ".join(
            [
                *said,
                f"We scored {listed(m.model.name for m in found)} on {tested}, with no further training.",
                f"Intervals are 95% t intervals from the variance {documents}.",
                "Systems are ranked by their worst subdomain, with ties from Holm-corrected paired t tests.",
            ]
        )
    sizes, seeds = sorted({m.size for m in found}), sorted({len(m.seeds) for m in found})
    repeats = counted(seeds[0], "seed") if len(seeds) == 1 else f"{seeds[0]} to {seeds[-1]} seeds"
    control = ", and on a mixed control of the same size" if any(m.mixed for m in found) else ""
    models = listed(_with_recipe(model) for model in {m.model.key: m.model for m in found}.values())
    said += [
        f"We trained {models} on random samples of {amounts(sizes)} examples from each subdomain{control}, "
        f"with {repeats}, and scored each model on {tested}.",
        "The gap is the mean score on the subdomain trained on, minus the mean score on the others.",
        f"Intervals are 95% t intervals that add the variance between seeds to that {documents}, with "
        "Welch–Satterthwaite degrees of freedom."
        if seeds != [1]
        else f"Intervals are 95% t intervals from the variance {documents}.",
        *(["With one seed, they do not cover the variance of training."] if 1 in seeds else []),
        "Models are ranked by their out-of-subdomain score, with ties from Holm-corrected paired t tests.",
    ]
    return " ".join(said)


def _with_recipe(model: ModelRecord) -> str:
    phrases = {
        "epochs": "epochs",
        "batch_size": "batch size",
        "learning_rate": "learning rate",
        "max_length": "window length",
        "stride": "stride",
    }
    parts = [f"{words} {as_written(value)}" for name, words in phrases.items() if (value := model.options.get(name))]
    return f"{model.marked_name} ({', '.join(parts)})" if parts else model.marked_name


def settings_table(study: StudyRecord, shelf: Shelf) -> Table:
    settings = {
        name: value for name, value in study.settings.items() if name not in (*SHARED, "python_objects", "suite")
    }
    details = [shelf.details(key) for key in {cell.key for cell in study.cells}]
    libraries = sorted({f"{name} {version}" for cell in details for name, version in cell.get("versions", {}).items()})
    facts = {
        **settings,
        **{f"options of {model.name}": model.options for model in study.models},
        "versions": [*(f"{name} {version}" for name, version in study.versions.items()), *libraries],
        **{name: sorted({str(cell[name]) for cell in details if name in cell}) for name in ("device", "threads")},
        "actual precision": sorted({str(cell["precision"]) for cell in details if "precision" in cell}),
        "hash of the training examples": study.train,
        "hash of the test examples": study.test,
    }
    rows = [[name, text] for name, value in facts.items() if (text := ", ".join(_values(value)))]
    return Table("Settings and versions", ["setting", "value"], [rows], text=2, wraps=1)


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (f"{name}={as_written(own)}" for name, own in value.items() if own is not None)
    elif value is not None:
        yield from map(as_written, value if isinstance(value, list) else [value])
