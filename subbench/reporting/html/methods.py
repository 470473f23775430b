"""How a study was done: its settings and versions, and a paragraph to paste into a paper."""

from collections.abc import Iterator, Sequence
from typing import Any

from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.matrix import Matrix
from subbench.core.design import ALL
from subbench.core.grouping import group_items
from subbench.core.specs import format_value
from subbench.core.wording import format_sizes, join_words, plural
from subbench.reporting.blocks import Table
from subbench.reporting.figures.charts import metric_name
from subbench.reporting.views.sentences import describe_documents, describe_recipe
from subbench.store.records import ModelRecord, StudyRecord
from subbench.study.settings import SHARED_SETTINGS


def methods_paragraph(matrices: Sequence[Matrix]) -> str:
    """For the complete matrices of one dataset. It tells what was done with each model, not what was planned."""
    first = matrices[0]
    versions = join_words(source.record.versions.get("subbench", "") for source in first.loaded.sources)
    rules_of = {m.axis.name: "; ".join(f"{name}: {rule}" for name, rule in m.axis.subdomains.items()) for m in matrices}
    axes = join_words(f"{name} ({rules})" for name, rules in rules_of.items() if name)
    sentences = [f"We used subbench {versions}, which follows Lyu, Foster and Graham (2022)."]
    if axes:
        sentences.append(f"We split {first.study.dataset} into subdomains by {axes}.")
    by_model = group_items(matrices, lambda matrix: _with_recipe(matrix.model, matrix.trained))
    if first.trained:
        for samples, models in group_items(by_model, lambda model: _samples(by_model[model], len(rules_of))).items():
            sentences.append(f"We trained {join_words(models)} on random samples of each subdomain: {samples}.")
    tests = plural(first.columns.counts[ALL], "test example")
    if any("held out by document" in note for note in first.study.notes):
        tests += ", held out from the training data by document,"
    models_by_metrics = group_items(by_model, lambda model: join_words(map(metric_name, by_model[model])))
    for metrics, models in models_by_metrics.items():
        if first.trained:
            names = join_words(by_model[model][0].model.name for model in models)
            sentences.append(
                f"We scored {names if len(models_by_metrics) > 1 else 'each model'} on {tests} by {metrics}."
            )
        else:
            sentences.append(f"We scored {join_words(models)} on {tests} by {metrics}, with no further training.")
    return " ".join([*sentences, *_statistics(matrices)])


def _samples(of_model: Sequence[Matrix], all_axes: int) -> str:
    """The sizes, seeds and control that one model had on each axis."""
    places = {(matrix.axis.name, matrix.size): matrix for matrix in of_model}
    designs: dict[str, list[str]] = {}
    for axis, by_size in group_items(places.values(), lambda matrix: matrix.axis.name).items():
        for (seeds, has_control), alike in group_items(by_size, lambda m: (len(m.seeds), bool(m.control))).items():
            design = f"{format_sizes(sorted(matrix.size for matrix in alike))} examples, with {plural(seeds, 'seed')}"
            designs.setdefault(design + (" and a mixed control" if has_control else ""), []).append(axis)
    return "; ".join(
        f"{design}, on {'every axis' if len(axes) == all_axes > 1 else join_words(axes)}"
        for design, axes in designs.items()
    )


def _statistics(matrices: Sequence[Matrix]) -> Iterator[str]:
    first, seeds = matrices[0], {len(matrix.seeds) for matrix in matrices}
    documents = f"between test documents (cluster-robust, over {describe_documents(first.columns.documents)})"
    if first.trained:
        yield "The gap is the mean score on the subdomain trained on, minus the mean score on the others."
    if seeds == {1}:
        yield f"Intervals are 95% t intervals from the variance {documents}."
    else:
        yield (
            f"Intervals are 95% t intervals that add the variance between seeds to that {documents}, with "
            "Welch–Satterthwaite degrees of freedom."
        )
    yield "As in Agresti and Coull's interval, each subdomain's variance also counts four pseudo-examples."
    if first.trained and 1 in seeds:
        yield "With one seed, they do not cover the variance of training."
    if len({matrix.model.name for matrix in matrices}) > 1:
        ranked = "Models are ranked by their out-of-subdomain score"
        if not first.trained:
            ranked = "Systems are ranked by their " + (
                "worst subdomain" if any(m.axis.name for m in matrices) else "score"
            )
        yield f"{ranked}, with ties from Holm-corrected paired t tests."


def _with_recipe(model: ModelRecord, trained: bool) -> str:
    if not trained:
        return model.name
    recipe = describe_recipe(model, ("epochs", "batch_size", "learning_rate", "max_length", "stride"))
    return f"{model.marked_name} ({recipe})" if recipe else model.marked_name


def settings_table(study: StudyRecord, loaded: LoadedStudy) -> Table:
    settings = {
        name: value
        for name, value in study.settings.items()
        if name not in (*SHARED_SETTINGS, "python_objects", "censored", "suite")
    }
    details = [loaded.cells[cell.key].details for cell in study.cells if cell.key in loaded.cells]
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
        yield from (f"{name}={format_value(own)}" for name, own in value.items() if own is not None)
    elif value is not None:
        yield from map(format_value, value if isinstance(value, list) else [value])
