#include "runtime/tiles.hpp"

namespace lk {
namespace {

constexpr Index cache_budget = 512 << 10;
constexpr Index staged_pixels = 1 << 17;
constexpr Index fixed_tile_pixels = 1 << 15;
// Ctrl-C is seen between tiles, and a cheap pixel may still cost a page fault.
constexpr double most_cycles_per_tile = 2e7, least_cycles_per_pixel = 10;

/// The size of equal pieces of `length` that are at most about `limit` long.
Index even_size(Index length, Index limit, Index multiple = 1) {
  return lesser(length, round_up(ceil_div(length, ceil_div(length, limit)), multiple));
}

}  // namespace

bool is_transposed(const ConstView& view) {
  const Index step = std::abs(view.stride.x);
  const auto is_closer = [&](Index length, Index stride) {
    return length > 1 && stride != 0 && std::abs(stride) < step;
  };
  const Index item = size_of(view.dtype);
  if (view.stride.y == item && step >= 8 * item && lesser(view.shape.y, view.shape.x) >= 8)
    return true;
  return view.shape.x > 1 && step >= 64 &&
         (is_closer(view.shape.y, view.stride.y) || is_closer(view.shape.z, view.stride.z));
}

TileGrid::TileGrid(const ConstView& batch, const TileHints& hints)
    : images_(batch.count), shape_(batch.shape), size_(batch.shape) {
  const Extent halo = hints.halo;
  const double cycles = hints.cycles * static_cast<double>(batch.pixels());
  workers_ = workers_for(cycles * static_cast<double>(images_));

  size_.x = even_size(shape_.x, greater(hints.max_width, hints.fixed ? 0 : 8 * halo.x), 64);
  if (halo.z > 0 || hints.holds_plane) {
    const Index row_bytes = (2 * halo.z + 1) * (size_.x + 2 * halo.x) * hints.plane_bytes;
    const Index rows = cache_budget / row_bytes - 2 * halo.y;
    size_.y = even_size(shape_.y, greater(rows, 4 * halo.y + 8));
  }

  Index most_pixels = fixed_tile_pixels;
  if (!hints.fixed) {
    const Index wanted = workers_ > 1 ? ceil_div(4 * workers_, images_) : 1;
    most_pixels = lesser(
        ceil_div(batch.pixels(), wanted),
        static_cast<Index>(most_cycles_per_tile / greater(hints.cycles, least_cycles_per_pixel)));
    if (is_transposed(batch)) most_pixels = lesser(most_pixels, staged_pixels);
  }
  // Thinner tiles than these would spend more on their halo than threads can win back.
  const bool deep_lines = !hints.fixed && is_transposed(batch);
  const Index least_depth = greater<Index>(8 * halo.z, deep_lines ? 32 : 1);
  const Index least_height = greater<Index>(8 * halo.y, deep_lines && shape_.z == 1 ? 64 : 4);
  size_.z = even_size(shape_.z, greater(most_pixels / (size_.y * size_.x), least_depth));
  size_.y = even_size(shape_.y,
                      lesser(size_.y, greater(most_pixels / (size_.z * size_.x), least_height)));
  cuts_ = {ceil_div(shape_.z, size_.z), ceil_div(shape_.y, size_.y), ceil_div(shape_.x, size_.x)};
}

Tile TileGrid::operator[](Index index) const {
  const Index x = index % cuts_.x, y = index / cuts_.x % cuts_.y;
  const Index z = index / (cuts_.x * cuts_.y) % cuts_.z;
  const Extent begin{z * size_.z, y * size_.y, x * size_.x};
  return {index / volume(cuts_),
          begin,
          {lesser(begin.z + size_.z, shape_.z), lesser(begin.y + size_.y, shape_.y),
           lesser(begin.x + size_.x, shape_.x)}};
}

}  // namespace lk
