"""Training the 512-dimensional descriptor, which needs the `network` extra."""

import itertools

import cv2
import numpy as np
import onnxruntime
import pytest
from PIL import Image

torch = pytest.importorskip("torch")

from gaussianface.arrays import unit_length  # noqa: E402
from gaussianface.training.data.datasets import read_people_folders  # noqa: E402
from gaussianface.training.data.unlabelled import gather_crops  # noqa: E402
from gaussianface.training.networks.descriptor import damage, distillation, run  # noqa: E402
from gaussianface.training.networks.descriptor.network import Descriptor  # noqa: E402
from gaussianface.training.networks.descriptor.teacher import Targets, Teacher  # noqa: E402
from gaussianface.training.networks.descriptor.views import ViewSource  # noqa: E402
from gaussianface.training.networks.learner import Learner  # noqa: E402
from gaussianface.training.networks.runs import export  # noqa: E402
from photos import ROOT, STRANGER  # noqa: E402

WEIGHTS = ROOT / "model_store/training/descriptor.npz"


@pytest.fixture(scope="module")
def source(folders, pretrained):
    crops = gather_crops([read_people_folders(folders / "source")], pretrained.extractor)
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


def test_a_run_goes_on_from_kept_weights_and_ends_in_eight_bits(source, teacher, tmp_path):
    before = trained().progress
    schedule = distillation.Schedule(hours=(before.seconds + 1e-3) / 3600, batch=8)
    run.train_descriptor(tmp_path, teacher, source, schedule, start_from=WEIGHTS)
    (after := Learner(Descriptor())).load_weights(tmp_path / "descriptor.npz")
    assert after.progress.steps == before.steps + 1

    assert (tmp_path / run.NETWORK).stat().st_size < 10e6
    session = onnxruntime.InferenceSession(tmp_path / run.NETWORK)
    for crop in source.crops[::6]:
        pixels = crop.transpose(2, 0, 1)[None].astype(np.float32)
        exact = after.network.eval()(torch.from_numpy(pixels))[0].detach().numpy()
        quantised = session.run(None, {"pixels": pixels})[0][0]
        assert unit_length(quantised) @ unit_length(exact) > 0.97


def test_the_last_phase_damages_views_and_leaves_their_targets_clean(source):
    schedule = distillation.Schedule(batch=10, damaged_share=0.4)
    batch = distillation.draw_batch(source, schedule, True, np.random.default_rng(0))
    changed = [
        not np.array_equal(*pair) for pair in zip(batch.views, batch.originals, strict=False)
    ]
    assert (len(batch.views), batch.clean) == (10, 5)
    assert changed == [False] * 5 + [True] * 4


@pytest.mark.parametrize("kind", damage.KINDS, ids=lambda kind: kind.__name__)
def test_each_kind_of_damage_changes_a_copy_of_the_view(source, kind):
    rng, view = np.random.default_rng(0), source.crops[0].copy()
    spoilt = np.stack([kind(view, source.background(rng), rng) for _ in range(30)])
    assert (spoilt.shape[1:], spoilt.dtype) == (view.shape, np.uint8)
    assert np.array_equal(view, source.crops[0])
    assert np.median([cv2.PSNR(each, view) for each in spoilt]) < 35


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
