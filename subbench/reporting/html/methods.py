"""Writes a paragraph on how a study was done, to paste into a paper."""

from collections.abc import Iterator, Mapping, Sequence

from subbench.analysis.matrix import Matrix
from subbench.core.design import ALL, CONTROL
from subbench.core.grouping import group_items
from subbench.core.sequences import unique
from subbench.core.wording import format_sizes, join_words, plural
from subbench.reporting.figures.charts import abbreviate_metric
from subbench.reporting.views.sentences import describe_documents, describe_recipe
from subbench.store.records import AxisRecord

_RECIPE_OPTIONS = ("epochs", "batch_size", "learning_rate", "max_length", "stride")

MatricesByModel = Mapping[str, Sequence[Matrix]]
"""The keys are the models as the paragraph introduces them, with their recipes."""


def write_methods_paragraph(matrices: Sequence[Matrix]) -> str:
    """Tell what was done with each model, and not what was planned. The matrices are finished, and of one dataset."""
    first = matrices[0]
    versions = join_words(source.record.versions.get("subbench", "") for source in first.loaded.sources)
    by_model = group_items(matrices, _introduce_model)
    sentences = [f"We used subbench {versions}, which follows Lyu, Foster and Graham (2022)."]
    sentences += _describe_axes(matrices)
    if first.trained:
        axis_count = len({matrix.axis.name for matrix in matrices})
        with_a_gap = [matrix for matrix in matrices if matrix.entries]
        sentences += _describe_training(group_items(with_a_gap, _introduce_model), axis_count)
        sentences += _describe_other_rows(by_model)
    sentences += _describe_matching(matrices)
    sentences += _describe_scoring(by_model, first)
    sentences += _describe_statistics(matrices)
    if len({matrix.model.name for matrix in matrices if matrix.entries}) > 1:
        sentences.append(f"{_describe_ranking(matrices)}, with ties from Holm-corrected paired t tests.")
    return " ".join(sentences)


def _introduce_model(matrix: Matrix) -> str:
    """Return the name of the matrix's model, with its recipe if it was trained."""
    model = matrix.model
    if not matrix.trained:
        return model.name
    recipe = describe_recipe(model, _RECIPE_OPTIONS)
    return f"{model.marked_name} ({recipe})" if recipe else model.marked_name


def _describe_axes(matrices: Sequence[Matrix]) -> Iterator[str]:
    first = matrices[0]
    axes = [matrix.axis for matrix in matrices if matrix.axis.name and not _is_cut_afterwards(matrix)]
    later_axes = [matrix.axis for matrix in matrices if _is_cut_afterwards(matrix)]
    if later_axes and first.trained:  # The rows are still those of the axes that were trained on.
        axes += [axis for source in first.loaded.sources for axis in source.record.axes]
    if axes:
        yield f"We split {first.study.dataset} into subdomains by {_list_rules(axes)}."
    if later_axes:
        yield f"We cut the test scores by {_list_rules(later_axes)}, fitted afterwards on the test examples."


def _is_cut_afterwards(matrix: Matrix) -> bool:
    """Tell whether the matrix's axis was in none of the studies that were run."""
    run_axes = (axis for source in matrix.loaded.sources for axis in source.record.axes)
    return all(axis.key != matrix.axis.key for axis in run_axes)


def _list_rules(axes: Sequence[AxisRecord]) -> str:
    descriptions = []
    for axis in axes:
        rules = "; ".join(f"{subdomain}: {rule}" for subdomain, rule in axis.subdomains.items())
        descriptions.append(f"{axis.name} ({rules})")
    return join_words(descriptions)


def _describe_training(by_model: MatricesByModel, axis_count: int) -> Iterator[str]:
    """Yield a sentence for each set of models that had the same samples."""
    models_by_samples = group_items(by_model, lambda model: _describe_samples(by_model[model], axis_count))
    for samples, models in models_by_samples.items():
        yield f"We trained {join_words(models)} on random samples of each subdomain: {samples}."


def _describe_other_rows(by_model: MatricesByModel) -> Iterator[str]:
    """Yield a sentence for each model that was trained on mixtures, or on rows that give no gap."""
    for model, matrices in by_model.items():
        parts = []
        for matrix in matrices:
            rows = matrix.finished_rows_beside_the_gap.items()
            for seeds, group in group_items(rows, lambda row: len(row[1][ALL].seeds)).items():
                names = join_words(name for name, _ in group)
                if not _is_cut_afterwards(matrix):
                    names += f" of {matrix.axis.name}"
                parts.append(f"{names} ({matrix.size:,} examples, {plural(seeds, 'seed')})")
        if parts:
            yield f"We trained {model} on {'; '.join(unique(parts))}."
    rows_run = [name for matrices in by_model.values() for matrix in matrices for name in matrix.rows_beside_the_gap]
    if any("=" in name for name in rows_run):
        yield "A number is a subdomain's share of the sample, and the others fill the rest in their natural shares."


def _describe_matching(matrices: Sequence[Matrix]) -> Iterator[str]:
    if any(matrix.axis.matched_on for matrix in matrices):
        yield (
            "Where one axis is matched on another, every subdomain has the same make-up on that other axis: training "
            "samples were drawn to it, and test scores weighted to it."
        )


def _describe_samples(of_model: Sequence[Matrix], axis_count: int) -> str:
    """List the sizes, seeds and control that one model had on each axis. Axes that had the same are named together."""
    one_for_each_size = {(matrix.axis.name, matrix.size): matrix for matrix in of_model}.values()
    axes_by_samples: dict[str, list[str]] = {}
    for axis, by_size in group_items(one_for_each_size, lambda matrix: matrix.axis.name).items():
        for seeds_and_control, matrices in group_items(by_size, _describe_seeds_and_control).items():
            sizes = format_sizes(sorted(matrix.size for matrix in matrices))
            axes_by_samples.setdefault(f"{sizes} examples, with {seeds_and_control}", []).append(axis)
    parts = []
    for samples, axes in axes_by_samples.items():
        is_every_axis = axis_count > 1 and len(axes) == axis_count
        parts.append(f"{samples}, on {'every axis' if is_every_axis else join_words(axes)}")
    return "; ".join(parts)


def _describe_seeds_and_control(matrix: Matrix) -> str:
    seeds = plural(len(matrix.seeds), "seed")
    return f"{seeds} and a {CONTROL.name} control" if matrix.control else seeds


def _describe_scoring(by_model: MatricesByModel, any_matrix: Matrix) -> Iterator[str]:
    """Yield a sentence for each set of models that were scored by the same metrics."""
    test = plural(any_matrix.columns.counts[ALL], "test example")
    if any("held out by document" in note for note in any_matrix.study.notes):
        test += ", held out from the training data by document,"
    models_by_metrics = group_items(by_model, lambda model: join_words(map(abbreviate_metric, by_model[model])))
    for metrics, models in models_by_metrics.items():
        names = join_words(by_model[model][0].model.name for model in models)
        if not any_matrix.trained:
            yield f"We scored {names} on {test} by {metrics}, with no further training."
        elif len(models_by_metrics) > 1:
            yield f"We scored {names} on {test} by {metrics}."
        else:
            yield f"We scored each model on {test} by {metrics}."


def _describe_statistics(matrices: Sequence[Matrix]) -> Iterator[str]:
    first = matrices[0]
    seed_counts = {len(row[ALL].seeds) for matrix in matrices for row in matrix.rows.values() if row}
    documents = f"between test documents (cluster-robust, over {describe_documents(first.columns.documents)})"
    if any(matrix.gap for matrix in matrices):
        yield "The gap is the mean score on the subdomain trained on, minus the mean score on the others."
    if seed_counts == {1}:
        yield f"Intervals are 95% t intervals from the variance {documents}."
    else:
        yield (
            f"Intervals are 95% t intervals that add the variance between seeds to that {documents}, with "
            "Welch–Satterthwaite degrees of freedom."
        )
    yield "As in Agresti and Coull's interval, each subdomain's variance also counts four pseudo-examples."
    if first.trained and 1 in seed_counts:
        yield "With one seed, they do not cover the variance of training."


def _describe_ranking(matrices: Sequence[Matrix]) -> str:
    if matrices[0].trained:
        return "Models are ranked by their out-of-subdomain score"
    if any(matrix.axis.name for matrix in matrices):
        return "Systems are ranked by their worst subdomain"
    return "Systems are ranked by their score"
