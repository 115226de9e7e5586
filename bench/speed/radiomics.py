"""`radiomics` beside Pictologics: python bench/speed/radiomics.py [--threads N] [WORD]

It needs Python 3.12 or newer, and `pip install pictologics`. A word keeps only the rows whose name
has it. Each side goes from the whole scan in memory to a dict, with 32 bins. Pictologics gets its
arrays in the types that it works in. It is timed through its pipeline and through its functions on
the mask's box, and the quicker counts. The features that both define alike must agree.
"""

import argparse
import csv
import functools
import math
import statistics
import time

import numpy as np
import pictologics
from pictologics import features as theirs
from pictologics import filters
from pictologics.features._utils import compute_nonzero_bbox

import lesionkit as lk
from lesionkit import _cpu
from lesionkit.bench.timing import time_in_turns
from lesionkit.ops.filter_pairs import BANDS
from scans import DATA

LEVELS = 32
TURNS, SECONDS, PAUSE = 5, 0.03, 0.02
TEXTURE = ["glcm", "glrlm", "glszm", "gldzm", "ngtdm", "ngldm"]
FAMILIES = ["morphology", "statistics", "histogram", "ivh", *TEXTURE]
#: A feature of each family, by the start of its name in Pictologics.
COMPARED = {
    "morph_vol_approx": "volume_voxel_counting",
    "stat_var": "intensity_variance",
    "ih_entropy": "discretised_intensity_entropy",
    "cm_joint_avg": "joint_average",
    "rlm_hgre": "high_grey_level_run_emphasis",
    "szm_sze": "small_zone_emphasis",
    "dzm_lde": "large_distance_emphasis",
    "ngt_busyness": "busyness",
    "ngl_hde": "high_dependence_emphasis",
}
#: Pictologics merges the directions, and rounds no interpolated value.
ALIKE = {"aggregate": "merge", "round_values": False}


@functools.cache
def lesions():
    """Two whole tumours, and two ragged parts of the second."""
    with (DATA / "brats/index.csv").open() as file:
        first = next(csv.DictReader(file))
    flair, tumour = (lk.read(DATA / "brats" / first[column]) for column in ("image", "mask"))
    ct, lung = (lk.read(DATA / f"ibsi/ct/{name}.nii.gz") for name in ("image", "mask"))
    points = np.argwhere(tumour.array)
    nearest = points[np.argsort(np.square(points - points[len(points) // 3]).sum(axis=1))]

    def part(voxels):
        mask = np.zeros(flair.shape, np.uint8)
        mask[tuple(nearest[:voxels].T)] = 1
        return mask

    whole = (tumour.array > 0).astype(np.uint8)
    return {
        "100": (flair, part(100)),
        "4,000": (flair, part(4000)),
        "125,000": (ct, lung.array),
        "217,000": (flair, whole),
    }


def peer_images(image, mask):
    return [
        pictologics.Image(a, image.spacing, (0, 0, 0)) for a in (image.array.astype(float), mask)
    ]


def by_pipeline(image, mask, families, resample):
    steps = [
        {"step": "discretise", "params": {"method": "FBN", "n_bins": LEVELS}},
        {
            "step": "extract_features",
            "params": {
                "families": ["intensity" if name == "statistics" else name for name in families],
                "include_spatial_intensity": False,
                "include_local_intensity": False,
            },
        },
    ]
    if not set(families) - {"morphology", "statistics"}:
        del steps[0]
    if resample:
        grid = {"new_spacing": (resample,) * 3, "mask_interpolation": "linear"}
        steps.insert(0, {"step": "resample", "params": grid})
    pipeline = pictologics.RadiomicsPipeline().add_config("timed", steps)
    scan, region = peer_images(image, mask)

    def run():
        pipeline.clear_log()
        return pipeline.run(scan, region, config_names=["timed"])["timed"]

    return run


def by_functions(image, mask, families):
    scan, region = peer_images(image, mask)
    texture = [name for name in families if name in TEXTURE]

    def run():
        box, found = compute_nonzero_bbox(mask), {}
        values, inside = scan.array[box], mask[box]
        if "morphology" in families:
            found |= theirs.calculate_morphology_features(region, scan, roi_bbox=box)
        if "statistics" in families:
            found |= theirs.calculate_intensity_features(values[inside != 0])
        if "ivh" in families:
            found |= theirs.calculate_ivh_features(values[inside != 0])
        if texture or "histogram" in families:
            levels = pictologics.preprocessing.discretise_image(values, "FBN", inside, LEVELS)
        if "histogram" in families:
            found |= theirs.calculate_intensity_histogram_features(levels[inside != 0], LEVELS)
        if texture:
            found |= theirs.calculate_all_texture_features(levels, inside, LEVELS, families=texture)
        return found

    return run


def require_agreement(ours, answer, rtol):
    for tag, name in COMPARED.items():
        if tag in ours:
            value = next(v for key, v in answer.items() if key[: key.rindex("_")] == name)
            assert math.isclose(ours[tag], value, rel_tol=rtol), (tag, ours[tag], value)


def time_row(name, image, mask, families, resample=None):
    ours = functools.partial(lk.radiomics, image, mask, families=families, resample=resample)
    peers = {"pipeline": by_pipeline(image, mask, families, resample)}
    if not resample:
        peers["functions"] = by_functions(image, mask, families)
    for peer in peers.values():
        require_agreement(ours(**ALIKE), peer(), 1e-2 if resample else 1e-3)
    print_row(name, ours, peers)


def time_filter(name, image, ours, peer):
    """Pictologics gets floats of either width, converted beforehand."""
    peers = {kind: functools.partial(peer, image.astype(kind)) for kind in ("float32", "float64")}
    for own, other in zip(ours(image), peers["float32"](), strict=True):
        assert np.abs(own - other).max() < 0.01 * np.ptp(other)
    print_row(name, functools.partial(ours, image), peers)


def laplacian(sigma):
    return (
        lambda image: [lk.laplacian_of_gaussian(image, sigma, border="reflect")],
        lambda image: [filters.laplacian_of_gaussian(image, sigma, 1.0, boundary="mirror")],
    )


def wavelet(bands):
    """Pictologics' letters go along the array's axes, first to last."""
    band_of = functools.partial(filters.wavelet_transform, wavelet="coif1", boundary="mirror")
    return (
        lambda image: list(lk.wavelet_bands(image, bands=bands, border="reflect").values()),
        lambda image: [band_of(image, decomposition=band[::-1]) for band in bands],
    )


def seconds_of(call):
    """After a pause, since the last rival's OpenMP threads spin on the other cores for a while."""
    time.sleep(PAUSE)
    return time_in_turns({"alone": [call]}, SECONDS)["alone"]


def print_row(name, ours, peers):
    rivals = {"ours": ours} | peers
    turns = [{key: seconds_of(call) for key, call in rivals.items()} for _ in range(TURNS)]
    times = {key: statistics.median(turn[key] for turn in turns) for key in rivals}
    own = times.pop("ours")
    peer = min(times.values())
    print(f"| {name} | {own * 1e3:.3g} | {peer * 1e3:.3g} | {peer / own:.1f}x |", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--isa", choices=_cpu.available_isas(), default=_cpu.isa())
    arguments = parser.parse_args()
    _cpu.set_isa(arguments.isa)
    lk.set_num_threads(arguments.threads)
    pictologics.set_num_threads(arguments.threads)

    rows = [(f"default, {size}", *pair, FAMILIES) for size, pair in lesions().items()]
    rows.append(("default at 1 mm, 125,000", *lesions()["125,000"], FAMILIES, 1.0))
    for family in FAMILIES:
        rows += [(f"{family}, {size}", *pair, [family]) for size, pair in lesions().items()]
    print("| Work, voxels | lesionkit, ms | Pictologics, ms | Ratio |\n|---|---|---|---|")
    for row in rows:
        if arguments.word in row[0]:
            time_row(*row)

    volume = lesions()["217,000"][0].array
    work = {f"Laplacian {sigma}": laplacian(sigma) for sigma in (1, 3, 5)}
    work |= {"8 bands": wavelet(BANDS[3]), "1 band": wavelet(["LLH"])}
    for size, image in {"volume": volume, "crop": volume[50:110, 80:150, 90:140].copy()}.items():
        for kind, rivals in work.items():
            if arguments.word in (name := f"filter {kind}, {size}"):
                time_filter(name, image, *rivals)


if __name__ == "__main__":
    main()
