"""Projections and minimisers, against cvxpy and their optimality conditions."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import DOMAINS as NAMES
from support import constraints, solved

from oco_gym import Domain
from oco_gym.contracts import check_domain
from oco_gym.domains import DOMAINS, Simplex

every_domain = pytest.mark.parametrize("name", NAMES)


def make(name, dim):
    return DOMAINS[name](dim, 1.0 if name == "simplex" else 1.5)


def violation(name, x):
    if name == "simplex":
        return max(-x.min(), abs(x.sum() - 1))
    return np.linalg.norm(x, {"ball": 2, "box": np.inf, "l1": 1}[name]) - 1.5


def spread_matrix(rng, dim, condition):
    axes = np.linalg.qr(rng.normal(size=(dim, dim)))[0]
    return axes * np.geomspace(1, condition, dim) @ axes.T


@every_domain
@pytest.mark.parametrize("dim", [1, 2, 7, 100])
def test_contract(name, dim):
    check_domain(make(name, dim))


@every_domain
@pytest.mark.parametrize("scale", [0.1, 0.7, 5])
def test_projection_and_linear_minimum_agree_with_cvxpy(name, scale):
    domain, u = make(name, 6), cp.Variable(6)
    point = scale * np.random.default_rng(0).normal(size=6)
    solved(cp.sum_squares(u - point), constraints(name, u, 1.5))
    assert domain.project(point) == pytest.approx(u.value, abs=1e-5)
    least = solved(point @ u, constraints(name, u, 1.5))
    assert domain.linear_minimum(point[None])[0] == pytest.approx(least, abs=1e-8)


@every_domain
@given(arrays(float, st.integers(1, 9), elements=st.floats(-1e300, 1e300) | st.floats(-2, 2)))
def test_any_finite_point_lands_in_the_set_and_then_stays(name, point):
    domain = make(name, len(point))
    projected = domain.project(point)
    assert violation(name, projected) <= 1e-12
    assert np.array_equal(domain.project(projected), projected)


@pytest.mark.parametrize(
    ("point", "expected"),
    [
        ([0, 0, 0], [1 / 3] * 3),
        ([-1, -1, -1], [1 / 3] * 3),
        ([1, 1, -1], [0.5, 0.5, 0]),
        ([1e30, 1e30, 0], [0.5, 0.5, 0]),
        ([-1, 1, -1], [0, 1, 0]),
        ([-7], [1]),
    ],
)
def test_simplex_corner_cases(point, expected):
    assert Simplex(len(point)).project(point) == pytest.approx(expected, abs=1e-15)


@every_domain
@pytest.mark.parametrize(("dim", "condition"), [(5, 100), (80, 3), (80, 1e5)])
def test_matrix_norm_projection_agrees_with_cvxpy(name, dim, condition):
    rng, domain, u = np.random.default_rng(1), make(name, dim), cp.Variable(dim)
    matrix, point = spread_matrix(rng, dim, condition), 2 * rng.normal(size=dim)
    least = solved(cp.quad_form(u - point, cp.psd_wrap(matrix)), constraints(name, u, 1.5))
    ours = domain.project_in_norm(point[None], matrix[None])[0]
    assert (ours - point) @ matrix @ (ours - point) == pytest.approx(least, rel=1e-7)
    assert violation(name, ours) <= 1e-12


@every_domain
@pytest.mark.parametrize("kind", ["spread", "one gradient", "singular"])
def test_ill_conditioned_projection_meets_its_optimality_conditions(name, kind):
    rng, domain = np.random.default_rng(2), make(name, 6)
    gradients = rng.normal(size=(300, 6, 1))
    rank_one = gradients @ gradients.transpose(0, 2, 1)
    matrices = {
        "spread": np.array([spread_matrix(rng, 6, 1e10) for _ in range(300)]),
        "one gradient": np.eye(6) + 1e10 * rank_one,
        "singular": 1e10 * rank_one,
    }[kind]
    targets = rng.normal(size=(300, 6)) * rng.choice([0.1, 1, 10], (300, 1))
    x = domain.project_in_norm(targets, matrices)
    slopes = np.einsum("nij,nj->ni", matrices, x - targets)
    gaps = (slopes * x).sum(axis=1) - domain.linear_minimum(slopes)
    # Rounding alone leaves slopes of about 1e-16 times the matrix's norm, 1e10 or more.
    assert gaps.max() <= 1e-2
    assert max(violation(name, row) for row in x) <= 1e-12


@every_domain
def test_the_general_defaults_agree_with_the_closed_forms(name):
    rng, domain = np.random.default_rng(3), make(name, 4)
    matrix, slope = spread_matrix(rng, 4, 30)[None], 5 * rng.normal(size=(1, 4))
    general = Domain.minimize_quadratic(domain, matrix, slope, domain.centres(1))
    assert general == pytest.approx(
        domain.minimize_quadratic(matrix, slope, domain.centres(1)), abs=1e-7
    )
    point, extremes = rng.normal(size=(1, 4)), domain.linear_minimizer(rng.normal(size=(20000, 4)))
    farthest = ((extremes - point) ** 2).sum(axis=1).max()
    assert domain.squared_reach(point)[0] == pytest.approx(farthest, rel=2e-3)
