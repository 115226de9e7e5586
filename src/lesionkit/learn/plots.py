"""Figures of training and its results. They belong to no window; call `savefig` on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lesionkit.core.extras import require
from lesionkit.plotting.figures import new_figure


def history_figure(history: list[dict[str, float]]) -> Any:
    figure, axes = new_figure(2)
    epochs = [row["epoch"] for row in history]
    score = "dice" if any("dice" in row for row in history) else "accuracy"
    for ax, measure in zip(axes, (score, "loss"), strict=True):
        for key, part in ((measure, "training"), (f"validation_{measure}", "held out")):
            if any(key in row for row in history):
                ax.plot(epochs, [row.get(key, np.nan) for row in history], ".-", label=part)
        ax.set(xlabel="epoch", ylabel=measure)
        ax.locator_params(axis="x", integer=True)
        ax.legend()
    return figure


def confusion_figure(counts: NDArray[np.int64], classes: list[Any]) -> Any:
    figure, ax = new_figure(side=3 + len(classes) / 2)
    display = require("sklearn.metrics", "learn").ConfusionMatrixDisplay
    display(counts, display_labels=list(map(_as_text, classes))).plot(
        ax=ax, cmap="Blues", colorbar=False, values_format="d", xticks_rotation=30
    )
    return figure


def heat_picture(image: NDArray[Any], heat: NDArray[Any]) -> NDArray[np.uint8]:
    """An RGB picture of an image in 0..1, plain on the left and under the heat on the right."""
    gray = np.repeat(image[..., None], 3, axis=-1)
    colors = require("matplotlib", "cli").colormaps["inferno"](heat)[..., :3]
    return (255 * np.hstack([gray, (gray + colors) / 2]).clip(0, 1)).astype(np.uint8)


def heat_figure(image: NDArray[Any], heat: NDArray[Any], label: Any) -> Any:
    figure, ax = new_figure()
    figure.set_figwidth(7.5)
    ax.imshow(heat_picture(image, heat))
    ax.set_title(f"The network's input, and Grad-CAM for {_as_text(label)}")
    ax.set_axis_off()
    return figure


def _as_text(label: Any) -> str:
    """Matplotlib would read what stands between dollar signs as a formula."""
    return str(label).replace("$", r"\$")
