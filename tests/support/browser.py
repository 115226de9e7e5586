"""Drives a report in Chromium, as a user does."""

import csv
import json
import re

import numpy as np

_COLORED_PIXELS = """(canvas, color) => {
  const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const found = [];
  for (let i = 0; i < data.length; i += 4) {
    if (data[i + 3] > 128 && color.every((level, c) => Math.abs(data[i + c] - level) < 30)) {
      found.push([Math.floor(i / 4 / canvas.width), (i / 4) % canvas.width]);
    }
  }
  return found;
}"""


class Report:
    def __init__(self, page):
        self.page = page

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def text(self, selector):
        return self.page.text_content(selector)

    @property
    def chosen(self):
        return self.text("#name")

    @property
    def names(self):
        return self.page.locator("#rows .name").all_text_contents()

    @property
    def marks(self):
        """The decision beside each name of the list."""
        marks = self.page.locator("#rows .row > :first-child")
        titles = marks.evaluate_all("marks => marks.map(mark => mark.title)")
        return {name: title for name, title in zip(self.names, titles, strict=True) if title}

    def drawn(self, color, plane=0):
        """The rows and columns of a canvas that have this colour."""
        self.page.wait_for_selector("#planes[aria-busy=false]")
        canvas = self.page.locator("#planes canvas").nth(plane)
        return np.array(canvas.evaluate(_COLORED_PIXELS, list(color))).reshape(-1, 2)

    def export(self, path):
        with self.page.expect_download() as download:
            self.press("e")
        download.value.save_as(path)
        with path.open(newline="", encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def import_(self, path):
        self.page.set_input_files("#import-file", path)
        self.page.wait_for_selector("#status:has-text('imported')")


def pictures_in(page):
    """The lines of JSON that the file of a page holds for each case."""
    blocks = re.findall(r'id="pictures-(\d+)">(.*?)</script>', page.read_text(), re.S)
    return {int(number): list(map(json.loads, text.splitlines())) for number, text in blocks}
