// Sorting that Ctrl-C can stop.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/parallel.hpp"

namespace lk {

/// Sorts pairs by their first members.
template <class Pair>
void sort_interruptibly(std::vector<Pair>& pairs) {
  Index comparisons = 0;
  std::ranges::sort(pairs, [&](const Pair& a, const Pair& b) {
    check_interrupt_at(++comparisons);
    return a.first < b.first;
  });
}

}  // namespace lk
