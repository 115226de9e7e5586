"""The `lesionkit` command."""

import sys

from lesionkit.core.extras import MissingExtraError, require


def main() -> None:
    """Exits with 0 on success, 1 if some cases failed, and 2 if the run could not start."""
    try:
        require("lesionkit.cli.app", "cli").app(prog_name="lesionkit")
    except (MissingExtraError, ValueError, OSError) as error:
        print(f"lesionkit: {error}", file=sys.stderr)
        sys.exit(2)
