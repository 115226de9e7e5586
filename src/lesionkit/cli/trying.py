"""The commands for trying out an installation."""

from pathlib import Path

from lesionkit.cli.options import Output
from lesionkit.core import runtime


def demo(output: Output = Path("lesionkit-demo")) -> None:
    """Segment a generated head, write a picture and print timings."""
    from lesionkit.cli.demo import run_demo

    run_demo(output)


def info() -> None:
    """Show the version and the state of each backend."""
    runtime.show_config()
