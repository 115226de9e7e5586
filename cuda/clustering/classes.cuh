// Rules that every clustering kernel follows. Centres are rows of `channels` values.
#pragma once

#include "common/block.cuh"

namespace lk::cuda {

/// How many of `k` sorted centres are distinct; the others repeat the last.
__device__ inline int count_distinct(const double* centers, int k, int channels) {
  for (int j = 1; j < k; ++j) {
    bool same = true;
    for (int c = 0; c < channels; ++c)
      same = same && centers[j * channels + c] == centers[(j - 1) * channels + c];
    if (same) return j;
  }
  return k;
}

/// Sorts the first `used` centres by their sums, drops repeats, and fills up to `k` with the last.
/// One thread does this. Returns how many are distinct.
__device__ inline int sort_distinct(double* centers, int used, int k, int channels) {
  const auto compare = [&](int a, int b) {
    double first = 0, second = 0, earliest = 0;
    for (int c = 0; c < channels; ++c) {
      first += centers[a * channels + c];
      second += centers[b * channels + c];
      if (earliest == 0) earliest = centers[a * channels + c] - centers[b * channels + c];
    }
    return first != second ? first - second : earliest;
  };
  int distinct = 0;
  for (int j = 0; j < k; ++j) {
    int least = j;
    for (int other = j + 1; other < used; ++other)
      if (compare(other, least) < 0) least = other;
    for (int c = 0; j < used && c < channels; ++c) {
      const double value = centers[least * channels + c];
      centers[least * channels + c] = centers[j * channels + c];
      centers[j * channels + c] = value;
    }
    if (j >= used || (distinct > 0 && compare(j, distinct - 1) == 0)) continue;
    for (int c = 0; c < channels; ++c) centers[distinct * channels + c] = centers[j * channels + c];
    ++distinct;
  }
  for (int i = distinct * channels; i < k * channels; ++i)
    centers[i] = distinct > 0 ? centers[i - channels] : 0;
  return distinct;
}

/// A membership before normalising, from a squared distance and the least one.
template <class T>
__device__ __forceinline__ T closeness(T distance, T least, double m) {
  const T ratio = distance == least ? 1 : least / distance;
  return m == 2 ? ratio : std::pow(ratio, static_cast<T>(1 / (m - 1)));
}

template <class T>
__device__ __forceinline__ T fuzzy_weight(T share, double m) {
  return m == 2 ? share * share : std::pow(share, static_cast<T>(m));
}

}  // namespace lk::cuda
