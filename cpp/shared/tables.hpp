// Rows of the tables that the CPU and CUDA kernels both read or write.
#pragma once

#include "lesionkit/clustering.hpp"

namespace lk {

/// A row of BoundsColumn.
struct Bounds {
  double low, high;

  LK_SHARED static Bounds of(const double* table, Index row) {
    const double* const values = table + row * BoundsColumn::count;
    return {values[BoundsColumn::low], values[BoundsColumn::high]};
  }

  LK_SHARED void write(double* table, Index row) const {
    double* const values = table + row * BoundsColumn::count;
    values[BoundsColumn::low] = low;
    values[BoundsColumn::high] = high;
  }
};

/// A row of SummaryColumn.
struct ClusterSummary {
  double inertia;
  Index iterations;
  bool converged;

  LK_SHARED void write(double* table, Index row) const {
    double* const values = table + row * SummaryColumn::count;
    values[SummaryColumn::inertia] = inertia;
    values[SummaryColumn::iterations] = static_cast<double>(iterations);
    values[SummaryColumn::converged] = converged ? 1 : 0;
  }
};

}  // namespace lk
