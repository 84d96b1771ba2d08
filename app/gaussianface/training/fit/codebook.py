"""Fit the codebook by Gaussian process clustering, and the linear classifier on its features."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtr
from sklearn.linear_model import LogisticRegression

from gaussianface.arrays import Floats, Integers
from gaussianface.gp.anchors import Anchors
from gaussianface.gp.classifier import choose_anchors, fit_classifier
from gaussianface.gp.clustering import VarianceFunction, cluster
from gaussianface.gp.dgplvm import Domain
from gaussianface.methods.codebook import Codebook, FeatureExtractor, PatchClassifier
from gaussianface.methods.patch_metric import joint_similarity
from gaussianface.training.fit.last_stage import fit_probit_line
from gaussianface.training.fit.latent import Domains, LatentSpace, fit_latent_space
from gaussianface.training.recipe import Recipe

# The joint vectors form one cloud. The predictive variance has several minima only if that cloud
# spreads over a few length scales (LEAST_SPREAD). Those minima stay separate clusters only if the
# support is limited to the densest part (SUPPORT).
LEAST_SPREAD = 2.0
SUPPORT = 0.01
LEAST_CLUSTER_SHARE = 0.05
CLUSTERING_ANCHORS = 32
SIMILARITY_GAIN = 30.0
RIDGE = 4e-4  # scikit-learn's C: smaller means more shrinkage.


def fit_codebook(joint_vectors: Domains, terms: int, recipe: Recipe) -> Codebook:
    """Learn a latent space for the joint vectors, and cluster the target's in it (section 5.2)."""
    space, joint = fit_latent_space(joint_vectors, recipe), joint_vectors.target.observed
    classifier = _fit_patch_classifier(space, joint_vectors.target, terms)
    return make_codebook(classifier, joint, _cluster_joint_vectors(space, joint))


def _fit_patch_classifier(space: LatentSpace, target: Domain, terms: int) -> PatchClassifier:
    """Fit a line on the patch's similarity, and a Gaussian process in the latent space on top."""
    similarity = joint_similarity(target.observed, terms).astype(float)
    (slope,), intercept = fit_probit_line(similarity[:, None], target.labels)
    positions, prior_mean = space.position(target.observed), slope * similarity + intercept
    posterior = fit_classifier(space.anchors, positions, target.labels, prior_mean)
    return PatchClassifier(space.position, float(slope), intercept, posterior, terms)


def _cluster_joint_vectors(space: LatentSpace, joint: Floats) -> Integers:
    """Each vector's cluster. Clusters too small to have a spread join the nearest large one."""
    positions = space.position(joint)
    kernel = space.anchors.kernel
    shortening = max(1, LEAST_SPREAD**2 / np.mean(positions.var(0) * kernel.precisions))
    kernel = replace(kernel, precisions=shortening * kernel.precisions)
    lengths = kernel.precisions**-0.5
    anchors = Anchors(kernel, choose_anchors(positions / lengths, CLUSTERING_ANCHORS) * lengths)
    variance = VarianceFunction.fit(anchors, positions, space.noise)
    labels = cluster(variance, positions, SUPPORT).labels
    sizes = np.bincount(labels)
    means = np.array([positions[labels == label].mean(0) for label in range(len(sizes))]) / lengths
    large = sizes >= min(LEAST_CLUSTER_SHARE * len(joint), sizes.max())
    joined: Integers = cdist(means, means[large]).argmin(1)[labels]
    return joined


def make_codebook(classifier: PatchClassifier, joint: Floats, labels: Integers) -> Codebook:
    """Summarise clusters as a codebook. `joint` is (n, dimensions); `labels` are its clusters."""
    members = [joint[labels == label] for label in np.unique(labels)]
    centres = np.array([each.mean(0) for each in members])
    spreads = np.array([np.maximum(each.std(0), 0.1 * joint.std(0) + 1e-6) for each in members])
    weights = np.array([len(each) / len(joint) for each in members], np.float32)
    latent = classifier.predict(centres)
    return Codebook(classifier, centres, spreads, weights, ndtr(latent.score), latent.variance)


def regression_inputs(codebook: Codebook, joint: Floats) -> Floats:
    """Each pair's features, flattened, and then its summed similarity."""
    features = codebook.features(joint).reshape(len(joint), -1)
    return np.column_stack([features, codebook.similarity(joint)])


def fit_extractor(codebook: Codebook, pairs: Domain, weights: Floats) -> FeatureExtractor:
    """Fit a logistic regression on `regression_inputs`, with a weight for each pair.

    There are many features, so their coefficients are strongly shrunk. The similarity is scaled up
    by `SIMILARITY_GAIN`, so that its coefficient is hardly shrunk.
    """
    flat = pairs.observed - pairs.observed.mean(0)
    spread = np.sqrt(np.einsum("nf,nf->f", flat, flat) / len(flat)) + 1e-6
    spread[-1] /= SIMILARITY_GAIN
    flat /= spread
    model = LogisticRegression(C=RIDGE, tol=1e-3, max_iter=500).fit(flat, pairs.labels, weights)
    coefficients = (model.coef_[0] / spread).astype(np.float32)
    centres, dimensions = codebook.centres.shape
    shaped = coefficients[:-1].reshape(-1, centres, 2 * dimensions + 2)
    return FeatureExtractor(codebook, shaped, float(coefficients[-1]))
