import shutil

import numpy as np
import pytest
import torch

import lesionkit as lk
from lesionkit.cohort import examples
from lesionkit.cohort.cases import Choices
from lesionkit.cohort.collecting import collect
from lesionkit.cohort.labelling import Labelling
from lesionkit.finding import model
from lesionkit.finding.network import Design
from lesionkit.finding.segmenter.tiles import chances
from lesionkit.learn.networks.devices import Device
from lesionkit.learn.networks.finder.segmenter import Patches
from lesionkit.learn.networks.finder.survey import Wishes
from lesionkit.learn.networks.finder.torch_network import TrainableNetwork
from support.cohorts import read_rows
from support.commands import lesionkit, save_boxes_as_rtstruct, save_series
from support.processes import run_python
from support.segmenters import sequences, write_sequences

pytestmark = [pytest.mark.plain_build, pytest.mark.usefixtures("narrow_networks")]

IMAGES, LABELS = sequences(99)
CPU = Device.choose("cpu", "float32")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The model's path and what the command printed."""
    folder = tmp_path_factory.mktemp("segmenter")
    options = ("--sequences", "a,b", "--labels", "2=dull,4=bright", "--steps", 50)
    path = folder / "mine.npz"
    return path, lesionkit("train-finder", write_sequences(folder, 10), "-o", path, *options)


@pytest.mark.parametrize("architecture", ["unet", "segnet"])
@pytest.mark.parametrize("window", [(32, 48), (16, 32, 16)])
def test_numpy_computes_what_torch_does(architecture, window):
    torch.manual_seed(0)
    network = TrainableNetwork(Design(2, (4, 6, 8, 10), 3, len(window), architecture))
    CPU.adopt(network)
    images = CPU.send(torch.randn(3, 2, *window))
    network(3 * images + 1)  # moves the running statistics off their defaults
    logits, frozen = network.eval()(images)[0].detach(), network.frozen()
    np.testing.assert_allclose(frozen.logits(images[0].numpy()), logits, atol=1e-4)
    expected = torch.cat([torch.zeros(1, *window), logits]).softmax(0)[1:]
    np.testing.assert_allclose(chances(frozen, images[0].numpy(), window), expected, atol=1e-5)


def test_mixed_precision_gives_the_gradient_of_a_thin_map():
    torch.manual_seed(0)
    network = TrainableNetwork(Design(1, (4, 4, 4, 64), axes=3))
    CPU.adopt(network)
    maps, target = CPU.send(torch.randn(4, 64, 2, 4, 4)), torch.randn(4, 64, 2, 4, 4)
    gradients = []
    for precision in ("float32", "bfloat16"):
        with Device.choose("cpu", precision).autocast():
            loss = (network.layer("middle", maps) * target).sum()
        gradients += torch.autograd.grad(loss, network.weights["middle"])
    assert (gradients[1] - gradients[0]).norm() < 0.1 * gradients[0].norm()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("architecture", ["unet", "segnet"])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_model_from_the_gpu_outlines_on_the_cpu(tmp_path, architecture, dimensions):
    shape, path = (32,) * dimensions, tmp_path / "mine.npz"
    options = ("--architecture", architecture, "--dimensions", dimensions, "--labels", "all=spot")
    options += ("--device", "cuda", "--steps", 200)
    lesionkit("train-finder", write_sequences(tmp_path, 10, shape), "-o", path, *options)
    images, labels = sequences(99, shape)
    assert lk.dice(lk.find_tumor(images["a"], model=path, spacing=2).mask, labels) > 0.8


def test_it_learns_labels_that_take_both_sequences(trained):
    found = lk.find_tumor({"B": IMAGES["b"], "a": IMAGES["a"]}, model=trained[0], spacing=2)
    assert found.names == {2: "dull", 4: "bright"}
    assert min(lk.dice(found.labels == label, label == LABELS) for label in (2, 4)) > 0.9
    assert np.array_equal(found.mask, found.labels > 0)


def test_whole_patients_are_held_out_and_scored_by_label(trained):
    path, printed = trained
    rows = read_rows(path.with_name("mine-split.csv"))
    tested = [row for row in rows if row["part"] == "test"]
    assert len(tested) == 2 and tested[0]["patient"] == tested[1]["patient"]
    mean = np.mean([float(row["dice_of_dull"]) for row in tested])
    [line] = (line.split() for line in printed.splitlines() if line.startswith("dull"))
    assert mean > 0.9 and float(line[3]) == pytest.approx(mean, abs=0.006)
    assert path.with_name("mine-unet.png").exists() and not [*path.parent.glob("*.checkpoint")]


def test_find_and_evaluate_need_only_the_model(trained, tmp_path):
    manifest, options = write_sequences(tmp_path, 2), ("--model", trained[0], "-j1", "-o")
    lesionkit("find", manifest, *options, tmp_path / "out")
    [row, *_] = read_rows(tmp_path / "out/find.csv")
    written = lk.read_mask(tmp_path / f"out/{row['name']}_mask.nii.gz")
    assert lk.dice(written.array == 4, sequences(0)[1] == 4) == pytest.approx(
        float(row["dice_of_bright"]), abs=1e-3
    )
    shutil.copy(tmp_path / "b0.nii", tmp_path / "b1.nii")
    assert "2 done (1 from an earlier run)" in lesionkit(
        "find", manifest, *options, tmp_path / "out"
    )
    assert "dice_of_dull" in lesionkit("evaluate", manifest, *options, tmp_path / "scores")

    lk.write(tmp_path / "m0.nii", lk.Image(255 * (sequences(0)[1] > 0).astype("uint8"), (2, 2)))
    lesionkit("evaluate", manifest, *options, tmp_path / "scores")
    [row, _] = read_rows(tmp_path / "scores/evaluate.csv")
    assert float(row["dice"]) > 0.9 and not row["dice_of_dull"]

    manifest.write_text("image,b,modality\na0.nii,,\na1.nii,b1.nii,mammogram")
    printed = lesionkit("find", manifest, tmp_path / "b0.nii", *options, tmp_path / "no", status=1)
    for cause in ("its row has no b", "a with b, not mammogram", "the columns image, b"):
        assert cause in printed
    manifest.write_text("image\na0.nii")
    with pytest.raises(ValueError, match="has no column 'b'"):
        lesionkit("find", manifest, *options, tmp_path / "no")


def test_a_model_runs_without_torch(trained):
    code = """
        import sys, numpy as np, lesionkit as lk
        lk.find_tumor(dict.fromkeys("ab", np.eye(32)), model=sys.argv[1], spacing=2)
        print({"torch", "scipy", "sklearn"} & set(sys.modules))
    """
    assert run_python(code, trained[0]).stdout.strip() == "set()"


@pytest.mark.parametrize(
    ("architecture", "shape", "steps"), [("segnet", (32, 32), 90), ("unet", (16, 16, 16), 45)]
)
def test_a_segnet_and_a_network_of_volumes_learn_in_fixed_units(
    tmp_path, architecture, shape, steps
):
    path = tmp_path / "mine.npz"
    options = ("--architecture", architecture, "--dimensions", len(shape), "--steps", steps)
    options += ("--normalization", "fixed", "--labels", "all=spot", "--test-fraction", 0)
    lesionkit("train-finder", write_sequences(tmp_path, 4, shape), "-o", path, *options)
    images, labels = sequences(99, shape)
    assert lk.dice(lk.find_tumor(images["a"], model=path, spacing=2).mask, labels) > 0.7
    design = model.load(path).network.design
    assert (design.architecture, design.axes) == (architecture, len(shape))
    # The form that release 0.1.0 documents.
    lesionkit(
        "find", tmp_path / "a0.nii", "-m", "t1ce", "--model", path, "-o", tmp_path / "o", "-j1"
    )


@pytest.mark.parametrize(("axes", "shape"), [(2, (40, 24)), (2, (12, 32, 32)), (3, (20, 32, 32))])
def test_masks_move_with_their_images(tmp_path, axes, shape):
    wishes = Wishes(("a", "b"), axes=axes)
    cases = collect([write_sequences(tmp_path, 2, shape)], choices=Choices(sequences=("a", "b")))
    purpose = examples.read_purpose(cases, wishes, None)
    assert (purpose.labels, purpose.spacing) == ({2: "2", 4: "4"}, (2,) * axes)
    patches = Patches(examples.read_prepared(cases, wishes, purpose), purpose, mirror=True)
    images, masks = (part.numpy() for part in next(patches.batches([6], 6, seed=0)))
    level = np.median(images[:, 1][masks[:, 1] > 0.9]) / 2
    assert lk.dice((images[:, 1] > level).reshape(6, -1), masks[:, 1].reshape(6, -1) > 0.5) > 0.85


def test_segments_are_learned_by_name(tmp_path):
    save_series(tmp_path / "ct", np.arange(5 * 24 * 28, dtype=np.uint16).reshape(5, 24, 28))
    boxes = {"GTV": np.s_[1:3, 8:12, 10:14], "Liver": np.s_[1:4, 6:20, 8:25]}
    save_boxes_as_rtstruct(tmp_path / "rt.dcm", boxes)
    cases = collect([tmp_path / "ct"], choices=Choices(mask=tmp_path / "rt.dcm"))
    purpose = examples.read_purpose(cases, Wishes(), Labelling.parsed("liver,GTV=tumour"))
    assert purpose.labels == {1: "liver", 2: "tumour"}
    truth = Labelling(purpose.labels, purpose.marks).truth(examples.open_case(cases[0]))
    assert np.bincount(truth.array.ravel())[1:].tolist() == [3 * 14 * 17 - 32, 32]
    with pytest.raises(ValueError, match="none of the segments Node, only GTV, Liver"):
        examples.read_purpose(cases, Wishes(), Labelling.parsed("Node"))


def test_marks_of_one_name_become_one_label():
    expected = Labelling({1: "core", 2: "2"}, {"1": 1, "2": 2, "4": 1})
    assert Labelling.parsed("1=core, 2, 4=core") == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--sequences", "a,c"), "has no column 'c'"),
        (("--sequences", "b,b"), "different columns"),
        (("--labels", "0=air"), "labels above 0"),
        (("--labels", "2,GTV"), "mixes them"),
        (("--labels", "2,3=cyst"), "no training mask has the label cyst"),
        (("--labels", "GTV,Liver"), "must be a file with the segments"),
        (("--dimensions", 3), r"a\d.nii: the model is for volumes"),
        (("--architecture", "t1ce", "--sequences", "a,b"), "t1ce takes none of"),
        (("--device", "cuda:99"), "device must be one of"),
    ],
)
def test_bad_options_are_refused_before_training(trained, tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        lesionkit(
            "train-finder", trained[0].with_name("index.csv"), "-o", tmp_path / "m.npz", *options
        )
