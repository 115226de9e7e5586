"""The `lesionkit` command."""

import gc
import os
import sys

from lesionkit.core.extras import MissingExtraError, require

#: The other commands share their cases among processes, each of which would fill every core.
_WITH_BLAS_THREADS = (["train"], ["train-finder"], ["bench"])
#: Python's 700 has it search for garbage hundreds of times during the imports alone.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    """Exits with 0 on success, 1 if some cases failed, and 2 if the run could not start.

    Ctrl-C gives 130, as in a shell.
    """
    if sys.argv[1:2] not in _WITH_BLAS_THREADS:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        require("lesionkit.cli.app", "cli").app(prog_name="lesionkit")
    except (MissingExtraError, ValueError, OSError) as error:
        print(f"lesionkit: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or Python searches every object once more as it exits
