"""What the report costs: a case's views, building the page, and using it in Chromium.

    python bench/speed/review.py [CASES ...]

The BraTS volumes are searched once, and their stored results are repeated to reach each count.
"""

import argparse
import csv
import os
import shutil
import statistics
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

import lesionkit as lk
from lesionkit.cohort.report import write_report
from lesionkit.cohort.review.drawing import write_views
from lesionkit.cohort.runner import run_cohort
from lesionkit.cohort.store import entries_in
from lesionkit.cohort.tasks.finding import FindTask

DATA = Path(os.environ.get("LESIONKIT_DATA", "../shared/data"))
SETTINGS = {"command": "find", "version": lk.__version__, "parameters": {}}
DRAWN = "#planes[aria-busy=false]"


def timed(action, *arguments):
    start = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - start, result


def measure_views(folder, name, modality):
    with (DATA / name / "index.csv").open() as file:
        rows = list(csv.DictReader(file))[:22]
    path, figures = folder / "views", []
    for row in rows:
        image, truth = lk.read(DATA / name / row["image"]), lk.read_mask(DATA / name / row["mask"])
        finding, found = timed(lk.find_tumor, image, modality)
        drawing, _ = timed(write_views, path, found.image, found.mask, truth, found.candidates)
        figures.append((finding * 1000, drawing * 1000, path.stat().st_size / 1000))
    medians = map(statistics.median, zip(*figures, strict=True))
    print("{}: finding {:.1f} ms, views {:.1f} ms and {:.0f} kB".format(name, *medians))


def measure_page(browser, folder, count):
    stored, path = entries_in(folder), folder / f"{count}.html"
    entries = [replace(stored[n % len(stored)], name=f"case{n}") for n in range(count)]
    building, _ = timed(write_report, path, folder, SETTINGS, entries, [])
    tracemalloc.start()
    write_report(path, folder, SETTINGS, entries, [])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = path.stat().st_size
    print(f"{count} cases: {size / 1e6:.0f} MB, built in {building:.2f} s and {peak / 1e6:.1f} MB")

    def until_drawn(action):
        action()
        page.wait_for_selector(DRAWN)

    page = browser.new_page()
    actions = {
        "open": lambda: page.goto(path.as_uri()),
        "accept": lambda: page.keyboard.press("a"),
        "sort": lambda: page.dispatch_event("#heads >> text=name", "click"),
        "search": lambda: page.fill("[name=text]", "case1"),
    }
    for name, action in actions.items():
        seconds = statistics.median(timed(until_drawn, action)[0] for _ in range(3))
        print(f"  {name}: {seconds * 1000:.0f} ms")
    print(" ", page.text_content("#notices"))
    page.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[200, 500, 20_000])
    counts = parser.parse_args().counts
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        measure_views(folder, "brats", "flair")
        measure_views(folder, "figshare", "t1ce")
        run_cohort(FindTask("flair"), [DATA / "brats/index.csv"], folder, 1, None, lambda *_: None)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            for count in counts:
                measure_page(browser, folder, count)


if __name__ == "__main__":
    main()
