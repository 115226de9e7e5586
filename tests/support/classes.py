"""Generated images whose class shows in their texture."""

import numpy as np

import lesionkit as lk

#: The standard deviation of the blur, along rows and columns, that makes each class's texture.
BLURS = {"fine": (0.3, 0.3), "coarse": (2.5, 2.5), "streaked": (4.0, 0.3)}


def textures(count, classes=3, side=32, seed=0):
    """Images and labels, with the classes in turn. Brightness says nothing about the class."""
    random, names = np.random.default_rng(seed), list(BLURS)[:classes]
    labels = np.array([names[i % classes] for i in range(count)])
    images = []
    for label in labels:
        smooth = lk.gaussian_filter(random.standard_normal((side, side)), BLURS[label])
        gain = random.uniform(1, 10)
        images.append((gain * (500 + 100 * smooth / smooth.std())).clip(0).astype(np.uint16))
    return images, labels


def hidden_textures(count, seed=0):
    """Images that hold both textures, and masks on the one that gives the label."""
    (tiles, labels), random = textures(2 * count, 2, seed=seed), np.random.default_rng(seed)
    images, masks = [], []
    for i in range(count):
        order = random.permutation(2)
        pair = [tiles[2 * i + kind] / tiles[2 * i + kind].mean() for kind in order]
        images.append(np.hstack(pair))
        mask = np.zeros((32, 64), bool)
        start = 32 * int(order[0] != i % 2)
        mask[10:22, start + 10 : start + 22] = True
        masks.append(mask)
    return images, masks, labels[:count]


def sliced_scans(count, slices=6, seed=0):
    """Slices, labels and scans. A label is a scan's by chance, so only a leak can predict it."""
    random, images = np.random.default_rng(seed), []
    for _ in range(count):
        blur = (3, *random.uniform(0.5, 2.5, 2))
        volume = lk.gaussian_filter(random.standard_normal((slices, 32, 32)), blur)
        level, spread = random.uniform(2000, 4000), random.uniform(100, 400)
        images += list((level + spread * volume / volume.std()).astype(np.uint16))
    scans = np.repeat(np.arange(count), slices)
    return images, np.array(["a", "b"])[scans % 2], scans
