"""Four directions against Sobel on noisy straight edges: python bench/studies/canny_operators.py

Each operator gets its own best threshold on one set of images, and is scored on another.
"""

import numpy as np

import lesionkit as lk

SIDE, CONTRAST, MARGIN = 96, 100, 8
ANGLES = np.arange(0, 180, 5)
THRESHOLDS = np.geomspace(2, 90, 40)


def edges_at_every_angle(noise, seed, repeats=4):
    """The images, and each pixel's distance from the edge."""
    random = np.random.default_rng(seed)
    angles = np.radians(np.tile(ANGLES, repeats))[:, None, None]
    y, x = np.indices((SIDE, SIDE)) - SIDE / 2
    distance = x * np.cos(angles) + y * np.sin(angles) + random.uniform(-0.5, 0.5, angles.shape)
    images = CONTRAST * np.clip(distance + 0.5, 0, 1) + random.normal(0, noise, distance.shape)
    return images.astype(np.float32), np.abs(distance)


def figure_of_merit(images, distance, high, **options):
    """Pratt's figure for each image: 1 is a complete, thin edge in the right place."""
    inner = np.s_[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
    found, distance = lk.canny(images, high=high, batch=True, **options)[inner], distance[inner]
    credit = (found / (1 + distance**2 / 9)).sum(axis=(1, 2))
    return credit / np.maximum(found.sum(axis=(1, 2)), (distance < 0.5).sum(axis=(1, 2)))


def score(noise, **options):
    choosing = edges_at_every_angle(noise, seed=0, repeats=1)
    high = max(THRESHOLDS, key=lambda t: figure_of_merit(*choosing, t, **options).mean())
    return figure_of_merit(*edges_at_every_angle(noise, seed=1), high, **options)


def main():
    print("| Smoothing | Noise | Four directions | Sobel | Difference, with 95% interval |")
    print("|---|---|---|---|---|")
    for sigma, noises in ((0, (10, 20, 30)), (1.4, (20, 50, 80))):
        for noise in noises:
            four, sobel = (score(noise, sigma=sigma, directions=d) for d in (4, 2))
            gap = four - sobel
            interval = 1.96 * gap.std(ddof=1) / np.sqrt(len(gap))
            print(
                f"| {sigma} | {noise} | {four.mean():.3f} | {sobel.mean():.3f} | "
                f"{gap.mean():+.3f} ± {interval:.3f} |"
            )


if __name__ == "__main__":
    main()
