"""The commands, in the order of --help."""

from lesionkit.cli.parsing import Commands

app = Commands(
    "Classical tumour segmentation and texture analysis. For research, not diagnosis.",
    "lesionkit.cli.trying:demo",
    "lesionkit.cli.segmenting:segment",
    "lesionkit.cli.finding:find",
    "lesionkit.cli.finding:evaluate",
    "lesionkit.cli.finder_training:train_finder",
    "lesionkit.cli.measuring:features",
    "lesionkit.cli.radiomics:radiomics",
    "lesionkit.cli.learning:train",
    "lesionkit.cli.learning:predict",
    "lesionkit.cli.benchmark:bench",
    "lesionkit.cli.trying:info",
)
