import pytest


@pytest.fixture(scope="module")
def narrow_networks():
    """The deep levels take most of a step's time, and phantoms need little of them."""
    from lesionkit.learn.networks.finder import fitting, segmenter, t1ce

    widths = (16, 16, 16, 16)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "_WATCHED_BATCHES", 1)
        patch.setattr(fitting, "_BATCH_SIZES", {2: 8, 3: 4})
        patch.setattr(segmenter, "_WIDTHS", {2: widths, 3: widths})
        for role, (_, *rest) in t1ce._RECIPES.items():
            patch.setitem(t1ce._RECIPES, role, (widths, *rest))
        yield
