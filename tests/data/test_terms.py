import json
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from reference_cases import DATA

from sktransform import CPMRegressor, wald_test
from sktransform._data.splines import default_knots
from sktransform._data.terms import Terms

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RMS = json.loads((Path(__file__).parents[1] / "reference" / "splines.json").read_text())
x2 = DATA.x2.to_numpy()
COLUMNS = {
    "plain": x2,
    "small": x2[:40],
    "tiny": x2[:8],
    "rounded": np.round(2 * x2),
    "few": DATA.y_ordinal.to_numpy(),
    "floor": x2.clip(-0.5),
    "ceiling": x2.clip(None, 0.5),
    "both": x2.clip(-1, 1),
    "small_floor": x2.clip(-0.5)[:90],
    "spike": np.where(np.abs(x2) < 1.8, 0, x2),
}
X = pd.DataFrame(
    {
        "age": 50 + 10 * x2,
        "arm": ["b", "c", "a"] * 100,
        "dose": np.exp(DATA.x3),
        "sex": np.where(DATA.x1, "m", "f"),
    }
)


def learn(formula=None, X=X, full=False, weights=None, **roles):
    weights = np.ones(len(X)) if weights is None else weights
    return Terms.learn(X, formula, roles, () if full else None, weights, counted=True)


def named(terms, columns):
    return [terms.coef_names[j] for j in columns]


@pytest.mark.parametrize("column", COLUMNS)
def test_knots_are_those_of_rms(column):
    for k, expected in RMS["knots"][column].items():
        knots = default_knots(COLUMNS[column], int(k))
        assert_allclose(knots if len(knots) >= 3 else [], expected, rtol=1e-10)


def test_a_spline_by_a_factor_has_the_coefficients_and_tests_of_rms():
    terms, (matrix, _, _) = learn("rcs(x2, 4) * arm + x3", DATA.assign(arm=X.arm))
    assert_allclose(matrix[:5], RMS["rows"], rtol=1e-10, atol=1e-14)
    model = CPMRegressor().fit(matrix, DATA.y)
    assert_allclose(model.coef_, RMS["coef"], rtol=1e-6)
    spline, arm, x3, both = terms.terms
    assert [term.interaction for term in terms.terms] == [False, False, False, True]
    assert (both.variables, both.nonlinear["arm"]) == (["x2", "arm"], [])
    for row, columns in {
        0: spline.columns + both.columns,
        2: spline.nonlinear["x2"] + both.nonlinear["x2"],
        3: arm.columns + both.columns,
        5: x3.columns,
        6: both.columns,
        7: both.nonlinear["x2"],
    }.items():
        assert_allclose(wald_test(model, columns).statistic, RMS["tests"]["statistic"][row], 1e-6)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (None, "age arm[b] arm[c] dose sex[m]"),
        (". - dose", "age arm[b] arm[c] sex[m]"),
        ("1", ""),
        ("~ 0 + sex", "sex[m]"),
        ("sex * arm", "sex[m] arm[b] arm[c] sex[m]:arm[b] sex[m]:arm[c]"),
        ("age:sex", "age:sex[f] age:sex[m]"),
        ("sex / age", "sex[m] sex[f]:age sex[m]:age"),
        ("rcs(age) + age:sex", "rcs(age)[1] rcs(age)[2] rcs(age)[3] rcs(age)[4] age:sex[m]"),
        ("np.log(dose) + I(age>50)", "np.log(dose) I(age>50)"),
        ("C(arm,Treatment('b'))", "C(arm,Treatment('b'))[a] C(arm,Treatment('b'))[c]"),
        ("C(age//1000+(age>50))", "C(age//1000+(age>50))[1]"),
    ],
)
def test_names_and_coding(formula, expected):
    terms, encoded = learn(formula)
    assert [name.replace(" ", "") for name in terms.coef_names] == expected.split()
    with_constant = np.c_[np.ones(300), encoded.matrix]
    assert np.linalg.matrix_rank(with_constant) == 1 + len(expected.split())


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("I(1 + (age + dose)^2 / 2)", 1 + (X.age + X.dose) ** 2 / 2),
        ("np.log(dose.1) + I(arm == 'dose.1^')", np.log(X.dose + 1)),
        ("I(ph.age * 1.5)", 3 * X.age),
        ("I((age > 50) + (sex == 'm'))", 1.0 * (X.age > 50) + (X.sex == "m")),
        ("I((age > 50) - (sex == 'm'))", 1.0 * (X.age > 50) - (X.sex == "m")),
    ],
)
def test_powers_dotted_names_and_sums_of_conditions_mean_what_they_do_in_r(formula, expected):
    frame = X.assign(**{"dose.1": X.dose + 1, "ph.age": 2 * X.age})
    assert_allclose(learn(formula, frame)[1].matrix[:, 0], expected)


def test_values_in_every_library(Frame):
    frame = Frame({name: X[name].tolist() for name in X})
    terms, trained = learn("np.log(dose) * sex + I(arm == 'c')", frame)
    log, male = np.log(X.dose), X.sex == "m"
    assert_allclose(trained.matrix, np.c_[log, male, X.arm == "c", log * male])
    assert_array_equal(terms.encode(X).matrix, trained.matrix)


def test_an_array_of_numbers_is_left_as_it_is(data):
    terms, encoded = learn(X=data[0], offset=-1, scale="x0")
    assert_array_equal(encoded.matrix, data[0])
    assert (terms.plain, terms.roles.free.tolist(), terms.roles.offset, terms.roles.scale) == (
        True,
        [0, 1],
        [2],
        [0],
    )
    assert_array_equal(learn("x0:x2", data[0])[1].matrix[:, 0], data[0][:, 0] * data[0][:, 2])


def test_full_coding_is_for_penalised_coefficients_only():
    terms, _ = learn("arm", full=True, scale=["arm", "sex"])
    assert named(terms, terms.roles.free.tolist()) == ["arm[a]", "arm[b]", "arm[c]"]
    assert named(terms, terms.roles.scale) == ["arm[b]", "arm[c]", "sex[m]"]


def test_roles_may_name_columns_outside_the_formula():
    terms, encoded = learn("np.log(dose)", strata="sex", varying="arm", scale="age")
    assert named(terms, terms.roles.free.tolist()) == ["np.log(dose)", "arm[b]", "arm[c]"]
    assert named(terms, terms.roles.varying + terms.roles.scale) == ["arm[b]", "arm[c]", "age"]
    assert_array_equal(encoded.strata, [X.sex])
    terms, _ = learn("age * sex + np.log(dose)", strata="sex", offset="np.log( dose )")
    assert named(terms, terms.roles.free.tolist()) == ["age", "age:sex[m]"]
    assert named(terms, terms.roles.offset) == ["np.log(dose)"]


def test_without_a_formula_strata_keep_a_column_of_zeros():
    terms, encoded = learn(strata="arm")
    assert (terms.coef_names, terms.roles.free.tolist()) == (
        ["age", "arm", "dose", "sex[m]"],
        [0, 2, 3],
    )
    assert not encoded.matrix[:, 1].any()


def test_columns_that_a_formula_leaves_out_may_hold_anything():
    messy = X.assign(id=[f"P{k}" for k in range(300)], day=pd.Timestamp("2020"), empty=np.nan)
    assert_array_equal(learn("age", messy)[1].matrix, X[["age"]])


def test_c_makes_levels_of_text_that_looks_like_numbers():
    doses = X.assign(mg=["5 mg", "10 mg"] * 150, grade=pd.Categorical([1, 2, 3] * 100, [3, 2, 1]))
    terms, _ = learn("C(mg) + C(grade) + I(grade == 1)", doses)
    assert terms.coef_names == ["C(mg)[5 mg]", "C(grade)[2]", "C(grade)[1]", "I(grade == 1)"]


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("formula", ["age * arm", "age * C(arm)", "age + I(arm == 'a')"])
def test_an_unseen_level_is_the_weighted_average_of_the_known_ones(formula, full):
    terms, _ = learn(formula, full=full, weights=np.tile([1.0, 2.0, 5.0], 100))
    with pytest.warns(UserWarning, match="'arm' of X has levels that training lacked: 'z'") as got:
        new = terms.encode(X[:4].assign(age=60, arm=list("bcaz")))
    assert (len(got), new.unseen.tolist()) == (1, [False, False, False, True])
    assert_allclose(new.matrix[3], np.average(new.matrix[:3], 0, [1, 2, 5]))


def test_an_unseen_number_in_c_is_an_unseen_level():
    terms, _ = learn("C(x0)", [[1], [2], [2], [2]])
    with pytest.warns(UserWarning, match="training lacked: 7"):
        new = terms.encode([[7], [1]])
    assert (new.matrix.tolist(), new.unseen.tolist()) == ([[0.75], [0]], [True, False])


def test_rows_without_weight_shape_nothing():
    kept = ((X.arm != "a") & (X.age < 60)).to_numpy()
    weighted, dropped = (
        learn("rcs(age) * arm", weights=kept * 1.0),
        learn("rcs(age) * arm", X[kept]),
    )
    assert weighted[0].coef_names == dropped[0].coef_names
    assert_allclose(weighted[1].matrix[kept], dropped[1].matrix)


def test_a_power_is_nonlinear_beside_its_column():
    terms, _ = learn("age + I(age**2) + np.log(dose)")
    assert [term.nonlinear for term in terms.terms] == [{"age": []}, {"age": [1]}, {"dose": []}]


@pytest.mark.parametrize(
    "name",
    ["a b", "a_b", "it's", 'say "x"', "x[0]", "größe (µm)", "1/0", "class", "scale", "_column1_"],
)
def test_odd_names_stay_text(name):
    odd = pd.DataFrame({name: X.dose, "a-b": X.age})
    terms, encoded = learn(f"`{name}` + scale(np.log(`{name}`)) + center(`a-b`)", odd)
    log = np.log(X.dose)
    assert terms.coef_names == [name, f"scale(np.log({name}))", "center(a-b)"]
    assert_allclose(
        encoded.matrix, np.c_[X.dose, (log - log.mean()) / log.std(), X.age - X.age.mean()]
    )
    for formula in None, ".":
        assert_array_equal(learn(formula, odd)[1].matrix, odd)


def test_new_rows_use_the_training_state_also_after_saving():
    formula = (
        "rcs(age, 4) * arm + poly(dose, 2) + bs(age, df=5) + cr(dose, df=3) + center(age):C(sex)"
    )
    terms, trained = learn(formula)
    before = pickle.dumps(terms)
    assert_allclose(terms.encode(X[7:8]).matrix, trained.matrix[7:8])
    assert pickle.dumps(terms) == before
    saved = skops.io.dumps(terms)
    types = skops.io.get_untrusted_types(data=saved)
    assert all(name.startswith("sktransform._data.") for name in types)
    for copy in pickle.loads(before), skops.io.loads(saved, trusted=types):
        assert_allclose(copy.encode(X[:9]).matrix, trained.matrix[:9])


@pytest.mark.parametrize("formula", ["np.log(dose)", "rcs(np.log(dose), 4)", "I(1 / dose):sex"])
def test_a_term_that_is_not_finite_is_refused_with_its_row(formula):
    zero, message = (
        X.assign(dose=X.dose.mask(X.index == 5, 0)),
        "infinite at row 5, where it is given 0",
    )
    with pytest.raises(ValueError, match=message):
        learn(formula, zero, weights=np.arange(300.0))
    with pytest.raises(ValueError, match=message):
        learn(formula)[0].encode(zero)


@pytest.mark.parametrize(
    ("formula", "roles", "message"),
    [
        ("dose ~ age", {}, "only the right-hand side"),
        ("age | sex", {}, "only the right-hand side"),
        ("age +* (", {}, "cannot be read"),
        ("weight", {}, "formula names 'weight', but the columns of X are age, arm"),
        ("np.log(weight)", {}, "formula names 'weight'"),
        ("spline(age)", {}, "spline(age) in formula cannot be evaluated"),
        ("as.factor(age)", {}, "Write C(x)"),
        ("sqrt(age)", {}, "Write np.sqrt(x)"),
        ("I(age > 50 & dose > 1)", {}, "each condition in brackets"),
        ("rcs(age, 2)", {}, "from 3 up"),
        ("rcs(arm, 3)", {}, "rcs needs numbers"),
        ("rcs(age > 50, 3)", {}, "needs 3 distinct knots"),
        ("I(age - age.mean())", {}, "depends on the other rows"),
        ("I(age > np.median(age))", {}, "depends on the other rows"),
        ("np.sum(age)", {}, "a value a row"),
        ("C(arm, Treatment('z'))", {}, "names 'z', but the levels are ['a', 'b', 'c']"),
        ("C(arm, contr.sum)", {}, "with a reference only"),
        ("C(age):C(dose)", {}, "past the limit of 5,000"),
        ("age", {"offset": "np.log(dose)"}, "A term must be in formula"),
        ("age", {"offset": "sex"}, "offset takes columns of numbers"),
        ("rcs(age, 3)", {"varying": "age"}, "Pass varying='rcs(age, 3)'"),
        (None, {"strata": "sex", "scale": "sex"}, "both strata and scale"),
    ],
)
def test_errors_name_the_cause(formula, roles, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        learn(formula, **roles)


def test_only_a_formula_needs_formulaic(monkeypatch):
    monkeypatch.setitem(sys.modules, "formulaic", None)
    assert learn()[0].encode(X).matrix.shape == (300, 5)
    with pytest.raises(ImportError, match=re.escape("sktransform[formula]")):
        learn("age")
