"""The tuned numbers of the FLAIR search."""

from dataclasses import dataclass, field

from lesionkit.finding.flair.shading import ShadingSettings


@dataclass(frozen=True)
class FlairSettings:
    """Levels and anomalies are multiples of healthy tissue's median. Lengths, radii and sigmas are
    in cells of the working grid, unless they name another unit.

    The values were chosen on 11 BraTS volumes, and on copies of those with fainter or patchy
    lesions, brighter anatomy or shading.
    """

    # The brain on its working grid.

    #: The side of a cell.
    cell_mm: float = 2.0
    #: The room around the brain, in cells of the organ's overview.
    margin: int = 2
    #: Of the first smoothing.
    noise_sigma: float = 0.5
    #: Fluid is darker than this level.
    fluid_level: float = 0.5
    #: Tissue with no fluid in it is brighter than this level.
    solid_level: float = 0.75
    #: Shading would lift healthy tissue over the seeds' level, and give false lesions and leaks.
    shading: ShadingSettings = field(default_factory=ShadingSettings)

    # The anomaly: how much brighter than expected the thick structure at a cell is.

    #: The least level of the rim around a dead centre.
    shell_level: float = 1.35
    #: The level that such a centre counts as.
    centre_level: float = 1.6
    #: The radius of a ball that fits into a tumour, but not into cortex or a ventricle's rim.
    seed_radius: float = 3
    #: Of the smoothing before and after the opening by that ball.
    sigma_before_opening: float = 0.8
    sigma_after_opening: float = 1
    #: A structure is paired if another lies this near to its mirror image.
    pairing_reach: float = 1
    #: This share of a paired structure's excess is taken for anatomy, such as the cerebellum.
    paired_share: float = 0.6
    #: No level above this is anatomy, so a tumour that crosses the midline cannot hide itself.
    brightest_anatomy: float = 1.2
    #: A faint lesion shows as a small but widespread difference between the sides. They are
    #: compared in a `mean_nearby` with this sigma and prior, of levels up to the ceiling.
    asymmetry_sigma: float = 4
    asymmetry_prior: float = 0.001
    asymmetry_ceiling: float = 1.4
    #: The greatest difference of level that counts, and its weight in the anomaly.
    asymmetry_limit: float = 0.1
    asymmetry_weight: float = 0.5

    # Seeds and their scores.

    #: Seeds lie this far below the surface, clear of what skull stripping leaves behind.
    seed_depth: float = 3
    #: The scan's highest anomaly is this percentile over its tissue, within the two limits.
    highest_percentile: float = 99.75
    faint_anomaly: float = 0.08
    strong_anomaly: float = 0.35
    #: Seeds have this share of that highest anomaly.
    seed_share: float = 0.6
    #: The evidence that scores 0.5: anomaly times diameter in millimetres.
    convincing_in_slice: float = 3.0
    convincing_in_volume: float = 3.5
    #: A further lesion scores at most its share of the first one's evidence to this power, so it
    #: needs 70% of that evidence to convince,
    further_power: int = 2
    #: or else this many times the usual evidence.
    further_factor: float = 2.5
    #: A seed that scores more is not used as healthy tissue, and draws a click beside it.
    suspect_score: float = 0.4
    #: The number of the best seeds that are passed on.
    most_seeds: int = 8

    # Clicks.

    #: Bright cells this near to a click start its lesion.
    click_near: float = 2
    #: A click this near to a suspect seed is in the dim or dead part of that lesion.
    click_far: float = 6

    # The level of a lesion's edge.

    #: Tissue this far from a lesion is healthy.
    clearance: float = 4
    #: The other hemisphere's departure from normal is a `mean_nearby` with this sigma and prior,
    #: of levels up to the ceiling.
    mirror_sigma: float = 1.5
    mirror_prior: float = 0.1
    mirror_ceiling: float = 1.5
    #: This share of that departure is anatomy.
    mirror_share: float = 0.4
    #: The quartiles of healthy tissue are taken from at most this many cells.
    most_healthy_cells: int = 20_000
    #: Healthy tissue ends this many times as far above its median as its upper quartile.
    healthy_spreads: float = 1.5
    #: The edge lies this share of the way from there to the lesion's median,
    edge_share: float = 0.3
    #: but at most this share of the way from the healthy median.
    faint_edge_share: float = 0.55

    # Growing a lesion from its core.

    #: How often the region and its edge's level are estimated, each from the other.
    rounds: int = 3
    #: A cell this far from the edge's level votes as surely as can be.
    sure_contrast: float = 0.12
    #: Cells vote with this sigma, and links thinner than this radius are cut.
    thickness: float = 1.5
    #: Tried next for a hint, which may point at a lesion thinner than any the search accepts.
    hinted_thicknesses: tuple[float, ...] = (0.7, 0)
    #: Cells amid the lesion are drawn in, and those on its spurs pushed out. The pull, in votes,
    #: is the weight times the lesion's local share above the neutral one.
    pull_weight: float = 0.5
    neutral_share: float = 0.3
    #: The sigma of that local share, in thicknesses.
    pull_reach: float = 2
    #: Cells this near to the region join it on their own vote.
    fringe: float = 1

    # The final outline.

    #: The room around the lesion.
    outline_margin: int = 4
    #: A cavity that the lesion surrounds is taken in if a ball of this radius fits into it.
    cavity_radius: float = 2
    #: Gaps up to this radius are closed.
    gap_radius: float = 1
    #: Of the smoothing of the coarse outline.
    outline_sigma: float = 0.8
    #: The side of a fine cell, unless the scan's pixels are larger.
    fine_cell_mm: float = 1.0
    #: The scan is smoothed by this sigma in fine cells,
    fine_sigma: float = 0.7
    #: but by no more than this, since thick slices are blurred enough.
    most_fine_sigma_mm: float = 1
    #: Contrast moves the edge: this much of the way from outside to inside for a unit of level.
    contrast_gain: float = 4
    #: The most that it adds. Being under a half, it cannot act far from the coarse edge.
    contrast_limit: float = 0.45
