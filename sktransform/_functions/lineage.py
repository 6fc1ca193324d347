"""Which raw columns each term of a model is made of, also through the steps of a pipeline."""

import copy
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from .._data.encoding import Term
from .._estimators.unwrap import Unwrapped

#: What stands for an input's position when a transformer is asked for the names of its outputs.
_MARK = re.compile("\0(\\d+)\0")


@dataclass(frozen=True)
class Origin:
    """The raw columns that a step's output comes from, by position."""

    columns: frozenset[int]
    #: Whether a step has blended them, as a PCA does, so that none has an effect of its own.
    blended: bool = False

    @classmethod
    def of(cls, parts: list[Origin], opaque: bool = False) -> Origin:
        columns = frozenset().union(*(part.columns for part in parts))
        return cls(columns, any(part.blended for part in parts) or (opaque and len(columns) > 1))


@dataclass(frozen=True)
class Lineage:
    #: The names of the raw columns.
    names: list[str]
    #: The model's terms that have a parameter, whose variables are raw columns where that can be.
    terms: list[Term]
    #: The raw columns that reach a term only in a blend with others.
    blended: set[str]
    #: The model's columns that are such blends, unless they have a raw column's name.
    blends: list[str]
    #: The raw columns that the model reads, and those that it or a step reads as levels.
    used: set[str]
    factors: dict[str, list[Any]]
    #: The raw columns that make the strata, and so have effects that no coefficient shows.
    strata: set[str]

    @classmethod
    def of(cls, inner: Unwrapped) -> Lineage:
        own, roles = inner.terms, inner.terms.roles
        estimated = {*roles.free.tolist(), *roles.scale}
        terms = [term for term in own.terms if estimated.intersection(term.columns)]
        strata = {own.names[j] for j in own.strata}
        if not inner.steps:
            return cls(own.names, terms, set(), [], set(own.used), own.levels, strata)

        first = inner.steps[0]
        count = getattr(first, "n_features_in_", len(own.names))
        names = list(getattr(first, "feature_names_in_", [f"x{j}" for j in range(count)]))
        tracer = _Tracer()
        origins = tracer.through(inner.steps, [Origin(frozenset([j])) for j in range(count)])
        origin = dict(zip(own.names, _widened(origins, len(own.names)), strict=True))
        shown = dict(zip(own.names, map(str, inner.column_names()), strict=True))

        def raw(column: str) -> list[str]:
            return [names[j] for j in sorted(origin[column].columns)]

        sources = {c: [shown[c]] if origin[c].blended else raw(c) for c in own.names}
        factors = {names[j]: levels for j, levels in tracer.levels.items()}
        factors |= {c: levels for c, levels in own.levels.items() if raw(c) == [c]}
        blends = [c for term in terms for c in term.variables if origin[c].blended]
        # An output that still has a raw column's name is that column, as after np.log of a frame.
        blended = {name for c in blends for name in raw(c)} - {shown[c] for c in blends}
        used = {name for column in own.used for name in raw(column)}
        strata = {name for column in strata for name in raw(column)}
        new = [shown[c] for c in dict.fromkeys(blends) if shown[c] not in names]
        return cls(
            names, _in_raw_columns(terms, sources, shown), blended, new, used, factors, strata
        )

    @property
    def variables(self) -> list[str]:
        """Those of all terms, in the order of the raw columns."""
        found = dict.fromkeys(name for term in self.terms for name in term.variables)
        return [name for name in dict.fromkeys([*self.names, *found]) if name in found]

    def coefficients_of(self, name: str) -> list[int]:
        """The positions in ``coef_`` of all terms that hold a variable, or else of one term."""
        terms = [term for term in self.terms if name in term.variables]
        terms = terms or [term for term in self.terms if _key(term.name) == _key(name)]
        return [j for term in terms for j in term.columns]


def _key(term: str) -> list[str]:
    """The same for any spacing, and any order of an interaction."""
    return sorted(term.replace(" ", "").replace("`", "").split(":"))


def _in_raw_columns(
    terms: list[Term], sources: dict[str, list[str]], shown: dict[str, str]
) -> list[Term]:
    """The outputs that a step makes of the same raw columns, such as dummies, become one term."""
    merged: dict[str, Term] = {}
    for term in terms:
        variables = list(dict.fromkeys(name for c in term.variables for name in sources[c]))
        name = term.name if variables == term.variables else ":".join(variables)
        name = name or shown.get(term.name, term.name)  # a constant comes from no column
        before = merged.get(name, Term(name, [], variables, {}, {}))
        nonlinear = {v: list(before.nonlinear.get(v, [])) for v in variables}
        for column, positions in term.nonlinear.items():
            for variable in sources[column]:
                nonlinear[variable] += positions
        merged[name] = Term(name, before.columns + term.columns, variables, nonlinear, {})
    return list(merged.values())


class _Tracer:
    """Follows columns through fitted steps. One origin may stand for outputs of unknown number."""

    def __init__(self) -> None:
        #: The categories of each raw column that an encoder takes.
        self.levels: dict[int, list[Any]] = {}

    def through(self, steps: Any, inputs: list[Origin]) -> list[Origin]:
        for step in steps:
            if step not in (None, "passthrough"):
                width = getattr(step, "n_features_in_", len(inputs))
                inputs = self._outputs(step, _widened(inputs, width))
        return inputs

    def _outputs(self, step: Any, inputs: list[Origin]) -> list[Origin]:
        if isinstance(step, FrozenEstimator):
            return self._outputs(step.estimator, inputs)
        if isinstance(step, Pipeline):
            return self.through([own for _, own in step.steps], inputs)
        if isinstance(step, FeatureUnion):
            parts = [part for _, part in step.transformer_list if part != "drop"]
            return [origin for part in parts for origin in self.through([part], inputs)]
        if isinstance(step, ColumnTransformer):
            outputs = []
            for name, part, columns in step.transformers_:
                if width := step.output_indices_[name].stop - step.output_indices_[name].start:
                    taken = [inputs[j] for j in _positions(step, columns)]
                    outputs += _widened(self.through([part], taken), width)
            return outputs
        for origin, levels in zip(inputs, getattr(step, "categories_", ()), strict=False):
            if len(origin.columns) == 1:
                self.levels.setdefault(min(origin.columns), list(levels))
        return _by_names(step, inputs)


def _by_names(step: Any, inputs: list[Origin]) -> list[Origin]:
    """A transformer names each output after the inputs that it is made of, if there are such."""
    unnamed, blend = copy.copy(step), Origin.of(inputs, opaque=True)
    vars(unnamed).pop("feature_names_in_", None)
    try:
        names = unnamed.get_feature_names_out([f"\0{j}\0" for j in range(len(inputs))])
    except AttributeError, ValueError:
        return [blend]
    marks = [_MARK.findall(str(name)) for name in names]
    return [
        Origin.of([inputs[int(j)] for j in own]) if own or name == "1" else blend
        for name, own in zip(names, marks, strict=True)
    ]


def _widened(origins: list[Origin], width: int) -> list[Origin]:
    """If their number is not the known width, it is unknown which output is which."""
    return origins if len(origins) == width else [Origin.of(origins, opaque=True)] * width


def _positions(step: ColumnTransformer, columns: Any) -> list[int]:
    """Of the inputs that a part takes, which may be given by name, position, mask or slice."""
    known = {name: j for j, name in enumerate(getattr(step, "feature_names_in_", ()))}
    if isinstance(columns, slice):
        stop = known[columns.stop] + 1 if columns.stop in known else columns.stop
        columns = slice(known.get(columns.start, columns.start), stop, columns.step)
    else:
        columns = [known.get(column, column) for column in np.atleast_1d(columns)]
    return np.arange(step.n_features_in_)[columns].tolist()
