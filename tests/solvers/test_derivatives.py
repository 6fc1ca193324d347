"""The gradient and the information, against finite differences of the likelihood."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference_cases import DATA, RESPONSES, X
from scipy.optimize._numdiff import approx_derivative

from sktransform import CPMRegressor
from sktransform._likelihood.blocks import BandedBlock, DenseBlock, SparseBlock
from sktransform._solvers.information import Information


@pytest.mark.parametrize("roles", [{}, {"strata": "x1", "scale": "x2", "offset": "x3"}], ids=str)
@pytest.mark.parametrize("response", ["y", "y_floor", "right", "interval"])
def test_gradient_and_information(Model, link, response, roles):
    arguments = {"order": 3} if "order" in Model().get_params() else {}
    model = Model(link, alpha=0.01, **arguments, **roles)
    result = model._fit(X[:60], RESPONSES[response][:60], DATA.weight[:60], None)
    problem, maximum = result.training.problem, result.maximum
    face = problem.likelihood.design.face(maximum.theta)
    size = len(face.theta)

    def point(parameters):
        return problem.at(parameters[:size][face.place], parameters[size:])

    def gradient(parameters):
        at = point(parameters)
        return np.concatenate(
            problem.gradient(at, problem.likelihood.derivatives(at.rows), face.design)
        )

    near = np.r_[face.theta * 1.001 + 1e-5, maximum.coef * 0.999]
    numeric = approx_derivative(lambda parameters: point(parameters).value, near, abs_step=1e-6)
    assert_allclose(gradient(near), numeric, rtol=1e-5, atol=1e-5)

    hessian, derivatives = (
        approx_derivative(gradient, near, abs_step=1e-6),
        problem.likelihood.derivatives(point(near).rows),
    )
    if np.linalg.eigvalsh(hessian).max() > 0:
        # Where the likelihood is not concave, the solver must notice, and still climb.
        with pytest.raises(np.linalg.LinAlgError):
            problem.exact_information(derivatives, face.design, False)
        step = problem.information(point(near), derivatives, face).solve(
            numeric[:size], numeric[size:]
        )
        assert numeric @ np.concatenate(step[:2]) > 0
        return
    information = problem.information(point(near), derivatives, face)
    inverse = [np.concatenate(information.solve(e[:size], e[size:])[:2]) for e in np.eye(len(near))]
    assert_allclose(np.linalg.inv(inverse), -hessian, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("Block", [BandedBlock, SparseBlock])
def test_blocks_solve_a_matrix_with_distant_entries(Block, rng):
    i = np.r_[np.arange(199), rng.integers(150, size=300)]
    j = i + np.r_[np.ones(199, int), rng.integers(2, 50, size=300)]
    entries, matrix = -rng.random(len(i)), np.zeros((200, 200))
    np.add.at(matrix, (i, j), entries)
    matrix += matrix.T
    diagonal, rhs = 0.1 - matrix.sum(axis=0), rng.normal(size=(200, 2))
    solved = Block(diagonal, i, j, entries).solve(rhs)
    assert_allclose((matrix + np.diag(diagonal)) @ solved, rhs, atol=1e-3)


def test_narrow_steps_leave_the_information_of_two_varying_columns_definite(rng):
    """Their parameters are redundant. If rounding passes for curvature, every step is damped."""
    X = rng.normal(size=(60_000, 2))
    model = CPMRegressor(varying=[0, 1]).fit(X, X.sum(axis=1) + rng.logistic(size=len(X)))
    assert model.n_iter_ <= 5


def test_a_dense_block_is_solved_alike_in_any_units(rng):
    """Far from the data, a polynomial of high order has parameters with next to no information."""
    k, units, rhs = np.arange(20), 10 ** rng.uniform(-40, 0, 20), rng.normal(size=20)
    matrix = np.exp(-((k[:, None] - k) ** 2) / 2)
    block, expected = DenseBlock(matrix * np.outer(units, units)), np.linalg.solve(matrix, rhs)
    assert_allclose(block.solve(rhs * units) * units, expected, rtol=1e-8)
    information = Information.factor(block, np.zeros((20, 1)), np.eye(1), 1.0)
    least = np.r_[np.full(19, -np.inf), (expected[-1] + 1) / units[-1]]
    inverse = np.linalg.inv(matrix)
    step = information.step(rhs * units, np.zeros(1), least)[0]
    assert_allclose(step * units, expected + inverse[-1] / inverse[-1, -1], rtol=1e-8)
