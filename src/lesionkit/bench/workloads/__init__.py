"""What is timed: each operation, and the same work in other libraries.

A workload takes a grey image or volume of any dtype. A peer that cannot take it raises, and is
left out.
"""

from lesionkit.bench.workloads import clustering, filters, regions, texture
from lesionkit.bench.workloads.base import Workload

__all__ = ["WORKLOADS", "Workload"]

WORKLOADS = {
    workload.name: workload
    for family in (filters, clustering, texture, regions)
    for workload in family.WORKLOADS
}
