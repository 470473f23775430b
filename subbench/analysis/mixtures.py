"""How much of a subdomain's loss a share of it in training recovers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from subbench.analysis.contrasts import Place, row_contrast
from subbench.analysis.estimates import Estimate, ratio
from subbench.analysis.matrix import Matrix


@dataclass(frozen=True)
class MixturePoint:
    row: str
    share: float
    score: Estimate
    """On the subdomain whose share this is."""
    others: Estimate | None
    """The mean score on the other subdomains, which shows what the share costs."""
    recovered: Estimate | None
    """The part of the loss, where 1 is all of it. Only a share between the smallest and the largest has one."""


@dataclass(frozen=True)
class MixtureCurve:
    """`points` rise by share. `loss` is the score with the largest share minus that with the smallest."""

    matrix: Matrix
    subdomain: str
    points: Sequence[MixturePoint]
    loss: Estimate

    @property
    def has_loss(self) -> bool:
        return self.loss.has_clear_sign(self.matrix.metric.sign)

    @property
    def name_of_others(self) -> str:
        others = [name for name in self.matrix.design.column_names if name != self.subdomain]
        return others[0] if len(others) == 1 else "the others"

    @property
    def halfway(self) -> tuple[float, Estimate] | None:
        """The share that comes nearest to recovering half of the loss, and the part that it recovers."""
        recoveries = [(point.share, point.recovered) for point in self.points if point.recovered]
        return min(recoveries, key=lambda pair: abs(pair[1].value - 0.5), default=None)


def find_mixture_curves(matrix: Matrix) -> Iterator[MixtureCurve]:
    """Yield a curve for each subdomain that has been trained at two or more shares, with the same seeds."""
    if not matrix.metric.sign:
        return
    for subdomain in matrix.design.column_names:
        rows_by_share = {
            row.weights[subdomain]: row.name
            for row in matrix.design.rows
            if row.role == "mixture" and list(row.weights) == [subdomain] and matrix.rows.get(row.name)
        }
        shares = sorted(rows_by_share)
        if len(shares) < 2:
            continue
        smallest, largest = rows_by_share[shares[0]], rows_by_share[shares[-1]]
        loss = matrix.estimate(row_contrast(largest, smallest, subdomain))
        if loss is None:
            continue
        other_columns = [name for name in matrix.design.column_names if name != subdomain]
        points = []
        for share in shares:
            row = rows_by_share[share]
            gain = matrix.estimate(row_contrast(row, smallest, subdomain))
            recovered = None
            if gain and row not in (smallest, largest) and loss.has_clear_sign(matrix.metric.sign):
                recovered = ratio(gain, loss)
            score = matrix.read_entries([Place(row, subdomain)])[Place(row, subdomain)]
            others = matrix.mean_of([Place(row, column) for column in other_columns])
            points.append(MixturePoint(row, share, score, others, recovered))
        yield MixtureCurve(matrix, subdomain, points, loss)
