"""The commands from files to files, beside a plain script: python bench/speed/cohort.py

Name commands, or "resume", to time only those. --only takes the inputs whose name starts so.
"""

import argparse
import compileall
import csv
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import plain_script

import lesionkit as lk
from scans import DATA, scans

COMMAND = [sys.executable, "-m", "lesionkit"]
#: A small process starts each command, since a child's peak memory includes its parent's.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""
PLAIN_SCRIPT = [sys.executable, Path(__file__).with_name("plain_script.py")]
COMMANDS = ("segment", "features", "find", "evaluate", "predict")
RESUMED_CASES = 20_000
TRAINING_SLICES = 150


class Cohort(NamedTuple):
    """`modality` is None if `find` has none for it, and `masks` if there are no true ones."""

    images: list[Path]
    masks: list[Path] | None = None
    modality: str | None = "t1ce"
    is_flat: bool = True


class Cost(NamedTuple):
    seconds: float
    #: Of the largest process.
    megabytes: float


def run(*command):
    shown = subprocess.check_output([sys.executable, "-c", STOPWATCH, *command])
    return Cost(*map(float, shown.split()))


def listed(name):
    with (DATA / name / "index.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [row | {key: DATA / name / row[key] for key in ("image", "mask")} for row in rows]


def cohorts(folder):
    def of(rows, **about):
        return Cohort([row["image"] for row in rows], [row["mask"] for row in rows], **about)

    for name in ("512.png", "12M.png", "512.nii.gz"):
        lk.write(folder / name, scans(name.partition(".")[0], "uint8")[0])
    slices, volumes = listed("figshare"), listed("brats")
    series = DATA / "dicom/mr_series/dicom/image"
    return {
        "one 512² PNG": Cohort([folder / "512.png"]),
        "one 512² NIfTI": Cohort([folder / "512.nii.gz"]),
        "one DICOM slice": Cohort([min(series.glob("*.dcm"))], modality=None),
        "one film of 12 megapixels": Cohort([folder / "12M.png"], modality=None),
        **{f"{n} of Figshare": of(slices[:n]) for n in (1, 2, 10, 50, 245, len(slices))},
        **{f"{n} of BraTS": of(volumes[:n], modality="flair", is_flat=False) for n in (1, 4)},
        "one DICOM series": Cohort([series], modality=None, is_flat=False),
    }


def train_both_models(folder):
    """Ours is the default, whose features are many more than the plain script's."""
    import joblib
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.decomposition import PCA
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    from lesionkit.learn import TextureClassifier

    rows = listed("figshare")
    rows = rows[:: len(rows) // TRAINING_SLICES]
    images, labels, patients = ([row[key] for row in rows] for key in ("image", "label", "patient"))
    TextureClassifier().fit(images, labels, groups=patients).save(folder / "model.lkm")
    plain = make_pipeline(
        StandardScaler(), PCA(0.99), CalibratedClassifierCV(SVC(), ensemble=False)
    )
    plain.fit([plain_script.features(image, folder) for image in images], labels)
    joblib.dump(plain, folder / "model.joblib")


def options_of(command, cohort, folder):
    """None if the command does not apply to these scans."""
    return {
        "segment": [],
        "features": [],
        "find": ["-m", cohort.modality] if cohort.modality else None,
        "evaluate": ["-m", "kmeans"] if cohort.masks else None,
        "predict": ["-m", folder / "model.lkm"] if cohort.is_flat else None,
    }.get(command)


def write_manifest(path, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("\n".join(",".join(map(str, row)) for row in rows))
    return path


def compare(command, options, cohort, folder):
    masks = {"mask": cohort.masks} if command == "evaluate" else {}
    manifest = write_manifest(folder / "list.csv", image=cohort.images, **masks)
    plain_command = "segment" if command == "find" else command
    turns, spent = [], 0
    while len(turns) < 7 and spent < 3:
        with tempfile.TemporaryDirectory(dir=folder) as out:
            ours = run(*COMMAND, command, manifest, *options, "-o", Path(out, "ours"))
            plain = run(*PLAIN_SCRIPT, plain_command, manifest, out)
        turns.append((*ours, plain.seconds))
        spent += ours.seconds + plain.seconds
    ours, megabytes, plain = map(statistics.median, zip(*turns, strict=True))
    return f"{ours:6.3f} s {megabytes:4.0f} MB; plain script {plain:6.3f} s; {plain / ours:.2f}x"


def time_resuming(folder):
    (folder / "many").mkdir()
    images = [folder / f"many/{number}.png" for number in range(RESUMED_CASES)]
    for number, path in enumerate(images):
        if number < 100:
            lk.write(path, lk.phantom((64, 64), seed=number).image)
        else:
            path.write_bytes(images[number % 100].read_bytes())
    manifest = write_manifest(folder / "many.csv", image=images)
    for title in ("first run", "resumed"):
        cost = run(*COMMAND, "features", manifest, "-o", folder / "resumed")
        print(f"{RESUMED_CASES} of 64², {title}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=[*COMMANDS, "resume"])
    parser.add_argument("--only", nargs="+", default=[""])
    asked = parser.parse_args()
    compileall.compile_dir(Path(lk.__file__).parent, quiet=1)  # as pip does when it installs
    print(f"lesionkit --help: {min(run(*COMMAND, '--help').seconds for _ in range(5)):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "predict" in asked.commands:
            train_both_models(folder)
        for title, cohort in cohorts(folder).items():
            for command in asked.commands if title.startswith(tuple(asked.only)) else ():
                if (options := options_of(command, cohort, folder)) is not None:
                    print(f"{command:9} {title:26}", compare(command, options, cohort, folder))
        if "resume" in asked.commands:
            time_resuming(folder)


if __name__ == "__main__":
    main()
