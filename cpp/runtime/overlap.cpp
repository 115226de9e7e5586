// Count up from the lowest byte of one view, and down from the highest byte of the other. They
// meet if whole steps along the axes of both can add up to the distance between those two bytes.
#include "runtime/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>

namespace lk {
namespace {

/// The most steps that can be taken with each stride, from the longest stride down.
using Steps = std::map<Index, Index, std::greater<>>;

/// `reach` is the sum of all steps from `axis` on. Each try uses up some `patience`.
bool can_add_up_to(Index distance, Steps::const_iterator axis, Index reach, int& patience) {
  if (distance < 0 || distance > reach) return false;
  if (distance == 0) return true;
  const auto [stride, most] = *axis;
  const Index later = reach - stride * most;
  for (Index taken = std::min(most, distance / stride);
       taken >= 0 && distance - taken * stride <= later && patience > 0; --taken) {
    --patience;
    if (can_add_up_to(distance - taken * stride, std::next(axis), later, patience)) return true;
  }
  return false;
}

}  // namespace

bool share_a_byte(const ConstView& a, const ConstView& b) {
  Steps steps;
  Index reach = 0;
  const auto add = [&](Index length, Index stride) {
    if (length == 1 || stride == 0) return;
    steps[std::abs(stride)] += length - 1;
    reach += std::abs(stride) * (length - 1);
  };
  for (const ConstView* view : {&a, &b}) {
    for (const auto [length, stride] : axes_of(*view)) add(length, stride);
    add(size_of(view->dtype), 1);
  }
  int patience = 10000;
  return can_add_up_to(span_of(b).last - span_of(a).first, steps.begin(), reach, patience);
}

}  // namespace lk
