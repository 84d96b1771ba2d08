"""Training the 512-dimensional descriptor, which needs the `network` extra."""

import itertools
import time

import cv2
import numpy as np
import onnxruntime
import pytest
from PIL import Image

torch = pytest.importorskip("torch")

from gaussianface import Verifier  # noqa: E402
from gaussianface.arrays import unit_length  # noqa: E402
from gaussianface.features.network import DescriptorNetwork  # noqa: E402
from gaussianface.models.bundle import Bundle  # noqa: E402
from gaussianface.training.build import build_bundle  # noqa: E402
from gaussianface.training.data import damage, odd_damage  # noqa: E402
from gaussianface.training.data.datasets import read_people_folders  # noqa: E402
from gaussianface.training.data.extraction import CROP  # noqa: E402
from gaussianface.training.pretrained import load_pretrained  # noqa: E402
from gaussianface.training.recipe import Recipe  # noqa: E402
from photos import ONE, ROOT, STRANGER, TWO  # noqa: E402
from research.networks.descriptor import distillation, run  # noqa: E402
from research.networks.descriptor.network import Descriptor  # noqa: E402
from research.networks.descriptor.teacher import Targets, Teacher  # noqa: E402
from research.networks.descriptor.views import ViewSource  # noqa: E402
from research.networks.learner import Learner  # noqa: E402
from research.networks.runs import export  # noqa: E402
from servers import serving  # noqa: E402

WEIGHTS = ROOT / "research/weights/descriptor.npz"


@pytest.fixture(scope="module")
def source(folders, pretrained):
    crops = pretrained.extractor.extract(
        read_people_folders(folders / "source"), [CROP]
    ).descriptors[CROP]
    above_the_head = Image.open(STRANGER).crop((0, 0, 60, 60)).resize((224, 224))
    return ViewSource(crops, np.asarray(above_the_head)[None])


def trained():
    (learner := Learner(Descriptor())).load_weights(WEIGHTS)
    return learner


@pytest.fixture(scope="module")
def teacher():
    """The kept weights stand in for the outside teacher."""
    network = trained().network.eval()

    @torch.no_grad()
    def teach(views):
        maps = network.maps(torch.from_numpy(views).permute(0, 3, 1, 2).float())
        return Targets(torch.nn.functional.normalize(network.embed(maps[-1])), maps)

    return teach


def test_the_kept_weights_tell_people_apart(folders, pretrained, teacher):
    faces = pretrained.extractor.extract(read_people_folders(folders / "test"), ["crop"])
    embeddings = teacher(faces.descriptors["crop"]).embeddings.numpy()
    likeness = embeddings @ embeddings.T - 2 * np.eye(len(faces))
    assert np.mean(faces.people[likeness.argmax(1)] == faces.people) > 0.97


@pytest.mark.parametrize("chained_from", [0.0, 1.0])
def test_a_fresh_network_moves_towards_the_teacher(source, teacher, chained_from):
    torch.manual_seed(0)
    schedule = distillation.Schedule(batch=4, rate=0.03, chained_from=chained_from)
    steps = distillation.distil(Learner(Descriptor()), teacher, source, schedule)
    first, *_, last = itertools.islice(steps, 12)
    assert last.cosine > first.cosine + 0.1
    assert last.maps < 0.9 * first.maps


def test_a_checkpoint_resumes_exactly(source, teacher, tmp_path):
    # So long a schedule that the time which a step takes leaves its rate as it is.
    schedule = distillation.Schedule(hours=1e20, batch=4, chained_from=0, damaged_from=0)
    steps = distillation.distil(whole := Learner(Descriptor()), teacher, source, schedule)
    next(steps)
    whole.save_checkpoint(tmp_path / "checkpoint")
    (resumed := Learner(Descriptor())).load_checkpoint(tmp_path / "checkpoint")
    assert next(distillation.distil(resumed, teacher, source, schedule)) == next(steps)
    assert torch.equal(resumed.network.head.weight, whole.network.head.weight)


@pytest.fixture(scope="module")
def finished(source, teacher, tmp_path_factory):
    """The folder of a run that takes one more step, and then finishes."""
    hours, folder = (trained().progress.seconds + 1e-3) / 3600, tmp_path_factory.mktemp("run")
    schedule = distillation.Schedule(hours=hours, batch=4, finishing_faces=150)
    run.train_descriptor(folder, teacher, source, schedule, start_from=WEIGHTS)
    return folder


def test_a_run_goes_on_from_kept_weights_and_ends_in_eight_bits(finished, source, teacher):
    (after := Learner(Descriptor())).load_weights(finished / "descriptor.npz")
    assert after.progress.steps == trained().progress.steps + 1
    onnx = (finished / run.NETWORK).read_bytes()
    assert len(onnx) < 10e6
    exact = teacher(crops := source.crops[::3]).embeddings.numpy()
    described = [*map(DescriptorNetwork(onnx).describe, crops)]
    quantised = np.array([each["embedding"] for each in described])
    assert np.abs(quantised @ quantised.T - exact @ exact.T).mean() < 0.03
    assert described[0]["regions"].sum(0) == pytest.approx(quantised[0], abs=1e-5)


def test_information_falls_with_damage_of_a_kind_never_shown(finished, source):
    network, clean = DescriptorNetwork((finished / run.NETWORK).read_bytes()), source.crops[::3]
    doubled = clean // 2 + np.roll(clean, (7, 9), axis=(1, 2)) // 2
    before, after = (
        np.array([network.describe(crop)["information"] for crop in each])
        for each in (clean, doubled)
    )
    assert np.mean(after < before) > 0.9


@pytest.fixture(scope="module")
def bundles(finished, folders, cache):
    """Two bundles with that network, and different metrics and thresholds."""
    pretrained = load_pretrained(cache, network=finished / run.NETWORK)
    for seed in (0, 1):
        recipe = Recipe(seed=seed, damaged_sets=10)
        build_bundle(recipe, folders / "target", [], pretrained, finished / f"bundle-{seed}")
    return finished / "bundle-0", finished / "bundle-1"


def test_shared_damage_raises_the_variance_and_never_the_score(bundles):
    method = Bundle.load(bundles[0]).methods["fused"]
    a, b = (Verifier.load(bundles[0]).read(photo).template.repeat(6, 0) for photo in (ONE, TWO))
    a[:, -1] = b[:, -1] = np.linspace(1, 0.2, 6)
    latent = method.compare(a, b)
    assert np.all(np.diff(latent.variance) > 0)
    steps = np.diff(latent.mean)
    assert np.all(steps <= 0)  # The allowance starts only beyond this network's ordinary photos.
    assert np.all(steps[2:] < 0)


def test_the_heat_map_of_fused_follows_its_verdict(bundles):
    verifier = Verifier.load(bundles[0])
    for other in (TWO, STRANGER):
        verdict = verifier.verify(ONE, other, fmr=verifier.card.min_fmr["fused"], explain=True)
        assert np.mean(verdict.heat_map.agreement) == pytest.approx(1.6 * verdict.score, abs=0.01)
        assert 0.5 < verdict.faces.b.quality.information <= 1


def test_a_later_bundle_with_the_same_network_needs_no_new_enrolment(bundles, folders, tmp_path):
    # Not a training person, whose own photos would fill so small a cohort.
    first, second, *_ = (each.read_bytes() for each in sorted(folders.glob("test/*/*")))
    with serving(tmp_path, model=bundles[0]) as client:
        client.post("/v1/subjects/ann/faces", files={"image": first}).raise_for_status()
    with serving(tmp_path, model=bundles[1]) as client:
        card, deadline = client.get("/v1/model").json(), time.monotonic() + 60
        while client.get("/v1/subjects/ann").json()["needs_reenrolment"]:
            assert time.monotonic() < deadline
        options = {"params": {"fmr": card["min_fmr"]["fused"]}, "files": {"image": second}}
        found = client.post("/v1/identify", **options).json()
    assert (found["subject_id"], found["model"]) == ("ann", card["id"])


def test_the_last_phase_damages_views_and_leaves_their_targets_clean(source):
    schedule = distillation.Schedule(batch=10, damaged_share=0.4)
    batch = distillation.draw_batch(source, schedule, True, np.random.default_rng(0))
    changed = [
        not np.array_equal(*pair) for pair in zip(batch.views, batch.originals, strict=False)
    ]
    assert (len(batch.views), batch.clean) == (10, 5)
    assert changed == [False] * 5 + [True] * 4


@pytest.mark.parametrize("kind", [*damage.KINDS, *odd_damage.KINDS], ids=lambda kind: kind.__name__)
def test_each_kind_of_damage_changes_a_copy_of_the_view(source, kind):
    rng, view = np.random.default_rng(0), source.crops[0].copy()
    damaged_views = np.stack([kind(view, source.background(rng), rng) for _ in range(30)])
    assert (damaged_views.shape[1:], damaged_views.dtype) == (view.shape, np.uint8)
    assert np.array_equal(view, source.crops[0])
    assert np.median([cv2.PSNR(each, view) for each in damaged_views]) < 35


def test_the_teacher_runs_a_graph_as_onnx_runtime_does(source, tmp_path):
    class Small(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.entry, self.slopes = torch.nn.Conv2d(3, 4, 3, 8, 1), torch.nn.PReLU(4)
            self.depthwise = torch.nn.Conv2d(4, 4, 3, 1, 1, groups=4)
            self.head = torch.nn.Linear(4 * 14 * 14, 8)

        def forward(self, pixels):
            maps = self.entry(pixels)
            maps = maps + maps
            return self.head((maps + self.slopes(self.depthwise(maps))).flatten(1))

    (path := tmp_path / "teacher.onnx").write_bytes(export(Small(), 112, ["embedding"]))
    pixels = source.crops[:1].transpose(0, 3, 1, 2).astype(np.float32) / 127.5 - 1
    (expected,) = onnxruntime.InferenceSession(path).run(None, {"pixels": pixels})
    targets = Teacher(path)(source.crops[:1])
    assert targets.embeddings.numpy() == pytest.approx(unit_length(expected), abs=1e-4)
    assert [each.shape for each in targets.maps] == [(1, 4, 14, 14)] * 2
