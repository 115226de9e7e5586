"""A task that kills its worker. Workers import it by name, which they cannot do with a test."""

import os
from dataclasses import dataclass

from lesionkit.cohort.task import Task


@dataclass(frozen=True)
class CrashOnFive(Task):
    command = "crash"

    def run(self, case, outputs):
        if case.stem == "5":
            os._exit(1)
        return [{"pid": os.getpid()}]
