import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from gaussianface.training.fit.deciders import fit_decider
from gaussianface.training.fit.joint_bayesian import Covariances, diagonalise, fit_covariances

IDENTITY = np.array([[2.0, 0.8, 0], [0.8, 1.0, 0], [0, 0, 0.3]])
VARIATION = np.array([[0.5, -0.2, 0.1], [-0.2, 1.5, 0], [0.1, 0, 1.0]])


def sample(count):
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(count), rng.integers(1, 6, count))
    identities = rng.multivariate_normal([5, 0, -1], IDENTITY, count)
    return identities[people] + rng.multivariate_normal(np.zeros(3), VARIATION, len(people)), people


def log_likelihood(fitted, vectors, people):
    total = 0
    for person in np.unique(people):
        own = vectors[people == person] - fitted.mean
        shared, apart = np.ones((len(own), len(own))), np.eye(len(own))
        covariance = np.kron(shared, fitted.identity) + np.kron(apart, fitted.variation)
        total += stats.multivariate_normal.logpdf(own.ravel(), cov=covariance)
    return total


def test_em_recovers_both_covariances():
    fitted = fit_covariances(*sample(8000), np.ones(8000), shrinkage=0, iterations=20)
    assert_allclose(fitted.identity, IDENTITY, atol=0.08)
    assert_allclose(fitted.variation, VARIATION, atol=0.04)


def test_every_em_step_raises_the_likelihood():
    data = sample(60)
    values = [log_likelihood(fit_covariances(*data, np.ones(60), 0, n), *data) for n in range(6)]
    assert np.all(np.diff(values) > 0)


def test_the_two_terms_sum_to_the_log_likelihood_ratio():
    a, b = np.random.default_rng(0).normal(size=(2, 20, 3))
    total, both = IDENTITY + VARIATION, np.hstack([a, b])
    one = np.block([[total, IDENTITY], [IDENTITY, total]])
    two = np.kron(np.eye(2), total)
    ratio = stats.multivariate_normal(cov=one).logpdf(both)
    ratio -= stats.multivariate_normal(cov=two).logpdf(both)
    model = diagonalise(Covariances(np.zeros(3), IDENTITY, VARIATION), 3)
    assert np.ptp(model.terms(model.project(a), model.project(b)).sum(1) - ratio) < 1e-4


@pytest.mark.parametrize("name", ["lr", "lr2", "svm", "svm-gaussian"])
def test_deciders_learn_the_line_and_keep_rising_beyond_their_data(name):
    rng = np.random.default_rng(0)
    points = rng.normal([-20, 5], [3, 6], (1500, 2))
    latent = (points - [-20, 5]) @ [0.1, 0.3]
    decider = fit_decider(name, points, latent + rng.normal(size=1500) > 0)
    assert np.abs(stats.norm.cdf(decider(points)) - stats.norm.cdf(latent)).mean() < 0.05
    near, far = decider(np.array([[-20.0, 30], [-20, 60]]))
    assert 3 < near < far
