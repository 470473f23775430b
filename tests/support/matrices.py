"""Makes a matrix from scores, with no study behind it."""

from subbench.analysis.matrix import Matrix
from subbench.core.design import ALL, UNTRAINED, Design, Subdomain, TrainingSet
from subbench.store.records import AxisRecord


def matrix_from_rows(rows, columns, metric):
    names = [name for name in columns.counts if name != ALL]
    subdomains = [Subdomain(name, {"axis": name}) for name in names]
    if UNTRAINED.name in rows:
        design = Design.without_training(subdomains)
    else:
        design = Design([TrainingSet.of_subdomain(name) for name in names], subdomains, [1])
    axis = AxisRecord("axis", "", dict.fromkeys(names, ""), design)
    return Matrix(None, axis, None, design.sizes[0], metric, rows, columns, {name: {} for name in rows}, 0, None)
