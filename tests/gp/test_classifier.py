import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats
from sklearn.gaussian_process.kernels import RBF

from gaussianface.gp.anchors import Anchors
from gaussianface.gp.classifier import (
    choose_anchors,
    fit_classifier,
    log_evidence,
    maximise_evidence,
)
from gaussianface.gp.kernel import Kernel
from gaussianface.gp.laplace import find_mode, probit
from gaussianface.gp.posterior import Latent

KERNEL = Kernel(1.7, np.array([2.0, 0.8]), 0.3)


@pytest.fixture
def problem(rng):
    points = rng.normal(size=(25, 2)) * 1.5
    return points, np.sin(points[:, 0]) + 0.3 * rng.normal(size=25) > 0


def test_kernel_equals_scikit_learns(rng):
    left, right = rng.normal(size=(5, 2)), rng.normal(size=(7, 2))
    expected = 1.7 * RBF(KERNEL.precisions**-0.5)(left, right) + 0.3
    assert_allclose(KERNEL(left, right), expected)


def test_kernel_gradients(rng, finite_differences):
    left, right, weights = rng.normal(size=(5, 2)), rng.normal(size=(7, 2)), rng.normal(size=(5, 7))
    found = KERNEL.backward(left, right, KERNEL(left, right), weights)

    def total(logs=KERNEL.log_parameters, left=left, right=right):
        return np.sum(weights * Kernel.from_log_parameters(logs)(left, right))

    assert_allclose(found.log_parameters, finite_differences(total, KERNEL.log_parameters), 1e-6)
    assert_allclose(found.left, finite_differences(lambda x: total(left=x), left), atol=1e-8)
    assert_allclose(found.right, finite_differences(lambda x: total(right=x), right), atol=1e-8)


@pytest.mark.parametrize("label", [True, False])
def test_probit_derivatives_hold_far_into_the_tails(label):
    latent, labels = np.linspace(-30, 30, 13), np.full(13, label)
    below, at, above = (probit(latent + step, labels) for step in (-1e-4, 0, 1e-4))
    assert_allclose(at.slope.sum(), (above.value - below.value) / 2e-4, 1e-6)
    assert_allclose(at.curvature, -(above.slope - below.slope) / 2e-4, atol=1e-6)
    assert_allclose(at.third, -(above.curvature - below.curvature) / 2e-4, atol=1e-5)


def test_with_every_point_an_anchor_it_equals_the_dense_equations(problem, rng):
    points, labels = problem
    signs, covariance = np.where(labels, 1, -1), KERNEL(points, points)
    mean = 0.4 * points[:, 1]
    root = np.linalg.cholesky(covariance)

    def loss(white):
        return white @ white / 2 - stats.norm.logcdf(signs * (mean + root @ white)).sum()

    best = optimize.minimize(loss, np.zeros(25), tol=1e-10)
    mode = root @ best.x
    logs = [stats.norm.logcdf(signs * (mean + mode + step)) for step in (-1e-4, 0, 1e-4)]
    curvature = -(logs[0] - 2 * logs[1] + logs[2]) / 1e-8
    new = rng.normal(size=(10, 2)) * 2
    cross = KERNEL(new, points)
    explained = cross @ np.linalg.solve(covariance + np.diag(1 / curvature), cross.T)
    evidence = -best.fun - np.linalg.slogdet(np.eye(25) + covariance * curvature)[1] / 2

    anchors = Anchors(KERNEL, points)
    found = fit_classifier(anchors, points, labels, mean).predict(new)
    assert_allclose(found.mean, cross @ np.linalg.solve(covariance, mode), atol=1e-3)
    assert_allclose(found.variance, KERNEL.prior_variance - np.diag(explained), atol=1e-3)
    assert log_evidence(anchors, points, labels, mean)[0] == pytest.approx(evidence, abs=1e-3)


def test_it_is_near_the_true_posterior_found_by_sampling(rng):
    kernel = Kernel(0.8, np.ones(1), 0.1)
    points, labels = np.linspace(-2, 2, 8)[:, None], np.array([0, 0, 1, 0, 1, 1, 0, 1], bool)
    everywhere = np.vstack([points, [[-1.5], [0.2], [1.0], [4.0]]])
    draws = rng.multivariate_normal(np.zeros(12), kernel(everywhere, everywhere), 200_000)
    likelihoods = stats.norm.cdf(np.where(labels, 1, -1) * draws[:, :8]).prod(1)
    truth = np.average(stats.norm.cdf(draws[:, 8:]), axis=0, weights=likelihoods)

    anchors = Anchors(kernel, points)
    latent = fit_classifier(anchors, points, labels).predict(everywhere[8:])
    assert_allclose(stats.norm.cdf(latent.score), truth, atol=0.015)
    evidence = log_evidence(anchors, points, labels)[0]
    assert evidence == pytest.approx(np.log(likelihoods.mean()), abs=0.05)


def test_score_gives_the_integral_of_equation_6():
    integral, _ = integrate.quad(lambda f: stats.norm.cdf(f) * stats.norm.pdf(f, 0.9, 1.5), -20, 20)
    assert stats.norm.cdf(Latent(0.9, 1.5**2).score) == pytest.approx(integral)


def test_evidence_gradient(problem, finite_differences):
    points, labels = problem

    def evidence(logs):
        return log_evidence(Anchors(Kernel.from_log_parameters(logs), points[:8]), points, labels)

    expected = finite_differences(lambda logs: evidence(logs)[0], KERNEL.log_parameters)
    assert_allclose(evidence(KERNEL.log_parameters)[1], expected, atol=1e-6)


def test_marginal_likelihood_switches_off_an_irrelevant_input(rng):
    points = rng.uniform(-3, 3, (400, 2))
    labels = 2 * np.sin(1.5 * points[:, 0]) + rng.normal(size=400) > 0
    anchors = maximise_evidence(
        Anchors(Kernel(1.0, np.ones(2), 0.1), choose_anchors(points, 30)),
        points,
        labels,
        lowest=Kernel(0.01, np.full(2, 1e-4), 1e-3),
        highest=Kernel(100.0, np.full(2, 100.0), 1.0),
    )
    relevant, irrelevant = anchors.kernel.precisions
    assert relevant > 30 * irrelevant


def test_far_from_the_data_it_returns_to_the_prior(problem):
    points, labels = problem
    kernel = Kernel(1.7, KERNEL.precisions, 1e-9)
    posterior = fit_classifier(Anchors(kernel, points[:10]), points, labels)
    near, far = posterior.predict(points), posterior.predict(np.full((1, 2), 50.0), prior_mean=3.0)
    assert_allclose([far.mean[0], far.variance[0]], [3.0, 1.7], atol=1e-6)
    assert np.median(near.variance) < 1.0


def test_newton_converges_on_separable_data(rng):
    features = rng.normal(size=(200, 3)) * 100
    mode = find_mode(features, features[:, 0] > 0)
    assert_allclose(features.T @ mode.likelihood.slope, mode.weights, atol=1e-5)
