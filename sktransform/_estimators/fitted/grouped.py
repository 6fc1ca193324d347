"""The training groups of ``random``, from which a row's distribution is mixed."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._data.factors import MISSING, Factor, UnseenLevelWarning, level_text
from ..._data.frames import Column
from ..._data.text import folded
from ..._distribution.distribution import Distribution
from ..._distribution.model import Model
from ..._distribution.plain import Plain
from ..._distribution.shifted import Shifted
from ..._fitting.grouped import GroupedFit
from ..._inference.estimate import critical_value, wald
from ..._inference.table import Table
from ..._numerics.arrays import Array
from ..._numerics.plain import PlainData
from ..._predictors.rows import Rows
from ..._random.fitted import RandomEffects


@dataclass(frozen=True)
class Grouped(PlainData):
    """The training groups and their effects."""

    name: str
    factor: Factor
    #: "intercept", and then the name of any slope.
    effect_names: list[str]
    effects: RandomEffects

    @classmethod
    def of(cls, fit: GroupedFit, names: Array) -> Grouped:
        sample = fit.training.sample
        assert sample.grouping is not None
        effect_names = fit.effect_names(names)
        return cls(sample.grouping.name, sample.grouping.factor, effect_names, fit.effects)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {_spelling(text): text for text in self.factor.codes}

    def _codes(self, column: Column) -> Array:
        """Each row's group; negative for a new or missing one."""
        codes, new = self.factor.encode(column)
        for level in new:
            if similar := self._spellings.get(_spelling(level_text(level))):
                warnings.warn(
                    f"Column {self.name!r} of X has {level!r}, which is predicted as a new "
                    f"group, although training had {similar!r}.",
                    UnseenLevelWarning,
                    stacklevel=5,
                )
                break
        return codes

    def distribution(
        self, model: Model, rows: Rows, X: Array, groups: Column | None
    ) -> Distribution:
        """Of the rows of the matrix X, each integrated over its group's effect."""
        codes = np.full(len(X), MISSING) if groups is None else self._codes(groups)
        mixed = self.effects.mixed(rows, X, codes, model.baselines[0].link.panel)
        return Distribution._of(Shifted(Plain(model, mixed.rows), mixed.members, mixed.weights))

    def table(self) -> Table:
        root, (mean, covariance) = self.effects.user_root, self.effects.moments
        se = np.sqrt(np.einsum("jk,gkl,jl->gj", root, covariance, root).clip(0.0))
        names = list(self.factor.codes)
        if len(root) > 1:
            names = [f"{name}: {effect}" for effect in self.effect_names for name in names]
        found = wald((mean @ root.T).T.ravel(), se.T.ravel(), critical_value(0.95))
        note = (
            "estimate and se are the mean and the standard deviation of the effect, given the "
            "group's rows. Limits are 95% limits, and take the model's parameters as known."
        )
        return Table(names, found._asdict(), [f"Random effects by {self.name}"], [note])


def _spelling(text: str) -> str:
    """Also without the leading zeros of an id, which reading it as a number drops."""
    return folded(text).lstrip("0")
