import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

from gaussianface.gp import gplvm, kfda
from gaussianface.gp.anchors import Anchors
from gaussianface.gp.classifier import choose_anchors, fit_classifier
from gaussianface.gp.dgplvm import Domain, LatentModel, Objective, fit_latent_model
from gaussianface.gp.kernel import Kernel
from gaussianface.gp.moments import Moments

KERNEL = Kernel(1.3, np.array([1.5, 0.7]), 0.2)


def domain(rng, count, dimensions=4, telling=0, gap=2.5):
    labels = np.arange(count) % 2 == 0
    observed = rng.normal(size=(count, dimensions))
    observed[:, telling] += gap * (labels - 0.5)
    return Domain(observed, labels)


def model(rng, dimensions=4, anchors=5):
    projection = rng.normal(size=(dimensions, 2)) / np.sqrt(dimensions)
    return LatentModel(projection, Anchors(KERNEL, rng.normal(size=(anchors, 2))), 0.6)


def accuracy(fitted, training, test):
    posterior = fit_classifier(fitted.anchors, fitted.positions(training.observed), training.labels)
    return np.mean((posterior.predict(fitted.positions(test.observed)).mean > 0) == test.labels)


def exact_moments(positions, data):
    return Moments.of(Anchors(KERNEL, positions).features(positions), *data)


def test_likelihood_with_every_point_an_anchor_equals_equation_9(rng):
    data, positions = domain(rng, 20), rng.normal(size=(20, 2))
    dense = stats.multivariate_normal(cov=KERNEL(positions, positions) + 0.6 * np.eye(20))
    found = gplvm.log_likelihood(exact_moments(positions, data), 0.6).value
    assert found == pytest.approx(dense.logpdf(data.observed.T).sum(), abs=1e-3)


def test_separation_with_every_point_an_anchor_equals_equation_12(rng):
    positions, labels = rng.normal(size=(20, 2)), np.arange(20) < 8
    kernel, ridge = KERNEL(positions, positions), 0.01
    a = np.where(labels, 1 / 8, -1 / 12)
    centring = linalg.block_diag(*((np.eye(n) - 1 / n) / np.sqrt(n) for n in (8, 12)))
    inner = np.linalg.inv(ridge * np.eye(20) + centring @ kernel @ centring)
    expected = (a @ kernel @ a - a @ kernel @ centring @ inner @ centring @ kernel @ a) / ridge
    found, _ = kfda.separation(exact_moments(positions, Domain(positions, labels)), ridge)
    assert found == pytest.approx(expected, rel=1e-3)


def test_separation_is_the_highest_fisher_ratio_of_equation_11(rng):
    features, labels = domain(rng, 60)
    gap = features[labels].mean(0) - features[~labels].mean(0)
    within = np.cov(features[labels].T, bias=True) + np.cov(features[~labels].T, bias=True)
    highest = linalg.eigh(np.outer(gap, gap), within + 1e-8 * np.eye(4), eigvals_only=True)[-1]
    assert kfda.separation(Moments.of(features, features, labels))[0] == pytest.approx(highest)


def test_the_prior_favours_separated_classes(rng):
    mixed, apart = (domain(rng, 60, gap=gap) for gap in (0.5, 4))
    priors = [kfda.log_prior(Moments.of(d.observed, *d), 1.0)[0] for d in (mixed, apart)]
    assert priors[0] < priors[1]


@pytest.mark.parametrize(("sigma", "beta"), [(np.inf, 0), (0.7, 0), (np.inf, 0.5), (0.7, 0.5)])
def test_gradient_of_the_whole_objective(rng, finite_differences, sigma, beta):
    objective = Objective(domain(rng, 30), [domain(rng, 20), domain(rng, 41)], sigma, beta)
    start = model(rng)
    expected = finite_differences(lambda v: objective(start.unflatten(v))[0], start.flatten())
    assert_allclose(objective(start)[1], expected, atol=1e-6, rtol=1e-4)


def test_beta_zero_is_plain_dgplvm(rng):
    target, start = domain(rng, 30), model(rng)
    moments = Moments.of(start.anchors.features(start.positions(target.observed)), *target)
    likelihood = gplvm.log_likelihood(moments, start.noise).value / target.observed.size
    loss, _ = Objective(target, [domain(rng, 20)], sigma=0.7, beta=0)(start)
    assert loss == pytest.approx(-likelihood - kfda.log_prior(moments, 0.7)[0])


def test_the_constraint_prefers_a_source_that_agrees_with_the_target(rng):
    target, source = domain(rng, 200), domain(rng, 200)
    fitted = fit_latent_model(Objective(target), model(rng), 30)
    agreeing, opposed = (
        Objective(target, [Domain(source.observed, labels)], beta=0.5)(fitted)[0]
        for labels in (source.labels, ~source.labels)
    )
    assert agreeing < opposed


def test_the_discriminative_prior_finds_classes_that_gplvm_ignores(rng):
    scales = np.array([0.5, 2, 2, 1])  # The telling input varies least.
    training, test = (Domain(x * scales, y) for x, y in (domain(rng, 300), domain(rng, 2000)))
    start = model(rng, anchors=12)
    plain, discriminative = (
        accuracy(fit_latent_model(Objective(training, sigma=sigma), start, 80), training, test)
        for sigma in (np.inf, 0.3)
    )
    assert plain < 0.7
    assert discriminative > 0.85


def test_a_related_source_helps_a_small_target(rng):
    gains = []
    for _ in range(4):
        target, source, test = (domain(rng, count, dimensions=25) for count in (30, 800, 2000))
        source = Domain(1.1 * source.observed + 0.1, source.labels)
        start = model(rng, dimensions=25)
        alone, helped = (
            accuracy(fit_latent_model(Objective(target, [source], 0.5, b), start, 50), target, test)
            for b in (0, 0.8)
        )
        gains.append(helped - alone)
    assert np.mean(gains) > 0.08


def test_no_n_by_n_matrix_is_made(rng):
    data, start = domain(rng, 10_000), model(rng)
    tracemalloc.start()
    Objective(data, [data], beta=0.5)(start)
    positions = start.positions(data.observed)
    anchors = Anchors(KERNEL, choose_anchors(positions, 8))
    fit_classifier(anchors, positions, data.labels).predict(positions)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000**2  # One such matrix takes eight times this.
