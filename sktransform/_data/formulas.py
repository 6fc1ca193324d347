"""A formula as products of expressions, which formulaic parses and evaluates.

Only the formula's own text is ever code. A column whose name is no Python name goes by an alias.
"""

import ast
import copy
import keyword
import re
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._numerics.arrays import Array
from .listing import listed
from .splines import default_knots, restricted_cubic_basis

#: Text in quotes, which stays, or what Python would misread: a name in backticks, one with dots
#: as R's often have, and ^ for a power.
_NOT_PYTHON = re.compile(r""""[^"]*"|'[^']*'|`(?P<name>[^`]*)`|(?<![\w.])\w+(?:\.\w+)+|\^""")
_ALIAS = re.compile(r"\b_column(\d+)_\b")
#: formulaic's functions that read other rows or the whole frame, or that make no numbers.
_LEFT_OUT = ("lag", "Q", "hashed")
#: What to write for the functions that R's formulas have.
_FOR_R: dict[Any, str] = {
    **dict.fromkeys(["factor", "catg", "relevel"], 'Write C(x), or C(x, Treatment("b")).'),
    **dict.fromkeys(["strat", "strata"], "Pass the column as strata=."),
    **dict.fromkeys(["pol", "ns", "lsp"], "Write poly(x, 2), rcs(x, 4) or bs(x, degree=1, df=3)."),
    "offset": "Pass the column as offset=.",
    "cluster": "Pass its values to fit as clusters=.",
    "ifelse": "Write np.where(x > 5, a, b).",
    "cut": "Write C(np.digitize(x, [20, 40], right=True)), or keep x whole in rcs(x, 4).",
    "frailty": "Pass the column as random=.",
    **{name: f"Write np.{name}(x)." for name in ("sqrt", "abs", "log1p")},
    "c": "Write a list, as in rcs(x, [20, 40, 60]).",
}
_LINEAR_FIRST = ("rcs", "poly")


@dataclass(frozen=True)
class Expression:
    """A column of X, or Python code in some columns, such as ``np.log(dose)``."""

    name: str
    #: The position in X of each column that it uses, by its name in ``code``.
    columns: dict[str, int]
    #: None for a plain column.
    code: str | None = None
    #: The outermost function, if it has a plain name, such as "rcs".
    function: str | None = None
    #: For a spline or polynomial whose first column is linear in its argument, that argument.
    linear: str | None = None

    @classmethod
    def of_column(cls, names: list[str], position: int) -> Expression:
        return cls(names[position], {_alias(names, position): position})

    def evaluate(self, values: dict[int, Array], state: dict[str, Any]) -> Any:
        """``values`` are by position in X. An empty ``state`` learns knots and the like."""
        variables = {alias: values[j] for alias, j in self.columns.items()}
        if self.code is None:
            return next(iter(variables.values()))
        from formulaic.utils.stateful_transforms import stateful_eval

        try:
            with np.errstate(all="ignore"):  # the caller names the row that is not finite
                result = stateful_eval(self.code, _functions() | variables, None, state, None)
        except Exception as error:
            advice = _FOR_R.get(error.name, "") if isinstance(error, NameError) else ""
            if "bitwise" in str(error):
                advice = "Put each condition in brackets, as in (age > 60) & (dose == 1)."
            raise ValueError(
                f"{self.name} in formula cannot be evaluated: {error}{advice and '. ' + advice}"
            ) from error
        # formulaic's splines come as a dict of columns.
        return np.column_stack(list(result.values())) if isinstance(result, dict) else result


class Categorical(NamedTuple):
    """What ``C`` returns: values that are levels, and those of them that come first."""

    values: Array
    first: list[Any]


def parse_formula(formula: Any, names: list[str], everything: list[int]) -> list[list[Expression]]:
    """The terms, with main effects first. "." stands for the columns at ``everything``."""
    if not isinstance(formula, str):
        raise TypeError(f'formula must be text, such as "rcs(age, 4) * sex"; got {formula!r}.')
    try:
        from formulaic import Formula, SimpleFormula
        from formulaic.errors import FormulaicError
    except ImportError as error:
        raise ImportError(
            'formula needs formulaic: run `pip install "sktransform[formula]"`.'
        ) from error

    def as_python(match: re.Match[str]) -> str:
        if match["name"] is not None:
            return _alias(names, _position(names, match["name"]))
        if "." in match[0] and match[0][0].isalpha() and match[0] in names:
            return _alias(names, names.index(match[0]))
        return {"^": "**", "as.factor": "factor"}.get(match[0], match[0])

    dot = {"__formulaic_variables_available__": [_alias(names, j) for j in everything]}
    try:
        terms = Formula(_NOT_PYTHON.sub(as_python, formula), _context=dot)
    except (FormulaicError, SyntaxError) as error:
        cause = str(error).splitlines()[0]
        if "`|`" in cause:
            cause += " Write (1 | id) as random='id', and (time | id) as random={'id': 'time'}."
        raise ValueError(f"formula={formula!r} cannot be read: {cause}") from error
    if not isinstance(terms, SimpleFormula):
        raise ValueError(
            f"formula takes only the right-hand side, with no ~ or |; got {formula!r}. Pass the "
            "outcome as y, strata as strata=, and random effects as random=."
        )
    positions = {_alias(names, j): j for j in range(len(names))}
    return [
        [_expression(factor, names, positions) for factor in term.factors]
        for term in terms
        if str(term) != "1"  # h holds the intercept
    ]


def _expression(factor: Any, names: list[str], positions: dict[str, int]) -> Expression:
    if factor.eval_method.value != "python":
        found = positions.get(factor.expr)
        return Expression.of_column(
            names, _position(names, factor.expr) if found is None else found
        )
    tree = ast.parse(factor.expr, mode="eval").body
    # A column may share its name with a function, as in scale(scale): what is called is no column.
    called = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    columns = {}
    for node in ast.walk(tree):
        if not isinstance(node, ast.Name) or node in called:
            continue
        if node.id in positions or node.id not in _functions():
            j = positions[node.id] if node.id in positions else _position(names, node.id)
            node.id = f"_column{j}_"
            columns[node.id] = j
    name, code = _shown(ast.unparse(tree), names), ast.unparse(_with_counts(tree))
    if not columns:
        raise ValueError(f"{name} in formula uses no column of X. Remove it.")
    if not (isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name) and tree.args):
        return Expression(name, columns, code)
    function, argument = tree.func.id, _shown(ast.unparse(tree.args[0]), names)
    return Expression(
        name, columns, code, function, argument if function in _LINEAR_FIRST else None
    )


def _with_counts(tree: ast.expr) -> ast.expr:
    """A copy in which (a > 0) + (b > 0) counts, as in R. NumPy would read it as "or"."""
    tree = copy.deepcopy(tree)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            node.left = ast.BinOp(node.left, ast.Mult(), ast.Constant(1))
    return tree


def _shown(code: str, names: list[str]) -> str:
    return _ALIAS.sub(lambda match: names[int(match[1])], code)


def _alias(names: list[str], position: int) -> str:
    name = names[position]
    plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return name if plain and not _ALIAS.fullmatch(name) else f"_column{position}_"


def _position(names: list[str], name: str) -> int:
    if name not in names:
        raise ValueError(
            f"formula names {name!r}, but the columns of X are {listed(names)}. Put a name with "
            "spaces or signs in backticks, as in np.log(`dose (mg)`)."
        )
    return names.index(name)


@cache
def _functions() -> dict[str, Any]:
    from formulaic.transforms import TRANSFORMS, stateful_transform

    theirs = {name: function for name, function in TRANSFORMS.items() if name not in _LEFT_OUT}
    return theirs | {"rcs": stateful_transform(_rcs), "C": _categorical}


def _rcs(x: Array, knots: Any = 5, _state: Any = None) -> Array:
    """``rcs(x, 4)`` places four knots, and ``rcs(x, [20, 40, 60])`` takes them as given."""
    if np.asarray(x).dtype.kind not in "biuf":
        raise ValueError("rcs needs numbers, and not the levels of a factor.")
    x = np.asarray(x, dtype=float)
    if "knots" not in _state:
        if np.ndim(knots) == 0 and not (isinstance(knots, Integral) and int(knots) >= 3):
            raise ValueError(f"rcs takes a number of knots from 3 up, or a list; got {knots!r}.")
        found = np.unique(knots) if np.ndim(knots) else default_knots(x[np.isfinite(x)], knots)
        if len(found) < 3:
            raise ValueError(
                f"rcs needs 3 distinct knots, and has only {found.tolist()}. For a column with so "
                "few values, use it as it is, or as a factor with C(...)."
            )
        _state["knots"] = found.astype(float).tolist()
    return restricted_cubic_basis(x, np.array(_state["knots"]))


def _categorical(values: Array, contrasts: Any = None, *, levels: Any = ()) -> Categorical:
    """``C(x)`` is a factor. ``C(x, Treatment("b"))`` or ``levels=["b"]`` sets its reference."""
    from formulaic.transforms.contrasts import TreatmentContrasts
    from formulaic.utils.sentinels import UNSET

    if contrasts is None:
        return Categorical(values, list(levels))
    if type(contrasts) is not TreatmentContrasts:
        raise ValueError('C compares levels with a reference only, as in C(arm, Treatment("b")).')
    return Categorical(values, [contrasts.base] * (contrasts.base is not UNSET) + list(levels))
