"""How far down a path to look for the best alpha."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .._numerics.arrays import Array
from .last_stage import MIN_GAIN, LastStage
from .path import Path
from .training import Fit

#: The steps in a factor of ten, for a ridge and for a lasso, whose alpha acts as its square root.
RIDGE_STEPS, LASSO_STEPS = 3, 6
#: The most steps. For a ridge they span all 16 digits of a float.
MAX_STEPS = 48
#: The search goes on for at least this many steps after one that gained this much log-likelihood.
PATIENCE, GAIN = 3, 0.1
#: It is past the best if it has given back this share of its gain over the model without X.
LOST_SHARE = 0.2
#: A fit has learnt its rows by heart if its shifts spread this many times as far as the error, and
#: held-out rows want them shrunk below this share.
BY_HEART, SHRUNK = 3.0, 0.7
#: A penalty no longer matters if it is this share of every column's size, and a step moves the
#: coefficients by less than this share of their length.
NO_MATTER = 0.02
#: A coefficient that is 0 shows no sign of moving, and is waited for down to this share.
NONE_LEFT = 1e-4


class _Trial(NamedTuple):
    coef: Array
    by_heart: bool


@dataclass
class Search:
    """Held-out log-likelihoods down a path.

    A level stretch does not end it, since columns in small units, and small differences between
    columns, come in only far below the others.
    """

    alphas: Array
    #: Above this alpha, some column has not had its turn.
    least_size: float
    null_score: float
    scores: list[float] = field(default_factory=list)
    last: list[_Trial] = field(default_factory=list)

    @classmethod
    def along(cls, path: Path, null_score: float) -> Search:
        steps = LASSO_STEPS if path.settings.l1_ratio else RIDGE_STEPS
        alphas = path.largest_alpha() * 0.1 ** (np.arange(1, MAX_STEPS + 1) / steps)
        return cls(alphas, path.sizes().min(initial=np.inf), null_score)

    def add(self, fit: Fit, stage: LastStage) -> None:
        """The fit to all rows under the next alpha, and the last stage of the folds' fits."""
        slope, spread = stage.slopes[0], fit.training_predictors()[0].std()
        by_heart = spread > BY_HEART * fit.training.outcome.link.spread and slope < SHRUNK
        self.scores.append(stage.log_likelihood if slope > 0 else self.null_score)
        self.last = [*self.last[-1:], _Trial(fit.maximum.coef, bool(by_heart))]

    def is_over(self) -> bool:
        earlier, recent = self.scores[:-PATIENCE], self.scores[-PATIENCE:]
        if not earlier or max(recent) > max(earlier) + GAIN:
            return False
        (before, now), alpha, best = self.last, self.alphas[len(self.scores) - 1], max(earlier)
        lost = best - recent[-1] > max(MIN_GAIN, LOST_SHARE * (best - self.null_score))
        still = np.linalg.norm(now.coef - before.coef) <= NO_MATTER * np.linalg.norm(now.coef)
        small = self.least_size * (NO_MATTER if now.coef.all() else NONE_LEFT)
        return bool(now.by_heart or (lost and alpha < self.least_size) or (still and alpha < small))

    @property
    def upward_from_best(self) -> list[float]:
        return self.alphas[np.argmax(self.scores) :: -1].tolist()

    def describe(self) -> str:
        alpha, gain = self.alphas[len(self.scores) - 1], self.scores[-1] - self.null_score
        return f"alpha {alpha:.3g}: the held-out log-likelihood gains {gain:.1f}"
