// One pass over the runs of each row gives the voxels' moments, in whole numbers, and the row's two
// ends. Only those can be corners of the hull, and most of them are ruled out by their neighbours.
#include "kernels/shapes/steps.hpp"

namespace lk::LK_ISA {
namespace {

/// Of the voxels' positions (z, y, x, 1): the sums of the products of each pair, in the lower half.
struct alignas(cache_line) Moments {
  __int128 sums[4][4] = {};
};

/// How far each row reaches in one direction along x, with a margin of empty rows.
class Heights {
 public:
  explicit Heights(Extent shape)
      : pitch_(shape.y + margin),
        size_(shape.z * pitch_),
        origin_(margin * pitch_ + margin),
        heights_(size_ + 2 * origin_ + lanes<i32>, none) {}

  void set(Index z, Index y, Index height) {
    heights_[origin_ + z * pitch_ + y] = static_cast<i32>(height);
  }

  /// Calls `body(z, y, height)` for each row that stands above the middle of every pair of rows at
  /// opposite `steps` from it.
  template <class Body>
  void for_each_summit(const Body& body) const {
    for (Index at = 0; at < size_; at += lanes<i32>) {
      check_interrupt_at(at / lanes<i32>);
      const i32* const here = &heights_[origin_ + at];
      Vec<i32> rivals(2 * none);
      for (const auto& [z, y] : steps)
        rivals = xsimd::max(rivals, load(here + z * pitch_ + y) + load(here - z * pitch_ - y));
      for_each_bit((load(here) + load(here) > rivals).mask(),
                   [&](int i) { body((at + i) / pitch_, (at + i) % pitch_, here[i]); });
    }
  }

 private:
  static constexpr i32 none = -4 * max_shape_side;
  static constexpr Index margin = 5;
  static constexpr int steps[][2] = {{0, 1},  {1, 0},  {1, 1}, {1, -1}, {0, 2},  {2, 0}, {2, 2},
                                     {2, -2}, {1, 2},  {2, 1}, {1, -2}, {2, -1}, {0, 3}, {3, 0},
                                     {3, 3},  {3, -3}, {0, 5}, {5, 0},  {5, 5},  {5, -5}};

  Index pitch_, size_, origin_;
  std::vector<i32> heights_;
};

void add_row(const u64* row, RowSpan span, Index z, Index y, Moments& moments) {
  // Each run adds the sums of x and x^2 up to its end, and takes away those up to its start.
  u64 count = 0, twice_sum = 0, six_squares = 0;
  const auto add_up_to = [&](u64 x, u64 sign) LK_LAMBDA {
    count += sign * x;
    twice_sum += sign * x * (x - 1);
    six_squares += sign * x * (x - 1) * (2 * x - 1);
  };
  u64 sign = -1;
  for (Index w = span.begin / 64; w <= span.end / 64; ++w) {
    for_each_bit(row[w] ^ from_left(row + w), [&](int bit) LK_LAMBDA {
      add_up_to(64 * w + bit, sign);
      sign = -sign;
    });
  }
  const i64 n = count, sum = twice_sum / 2;
  auto& sums = moments.sums;
  sums[0][0] += n * z * z;
  sums[1][0] += n * y * z;
  sums[1][1] += n * y * y;
  sums[2][0] += sum * z;
  sums[2][1] += sum * y;
  sums[2][2] += six_squares / 6;
  sums[3][0] += n * z;
  sums[3][1] += n * y;
  sums[3][2] += sum;
  sums[3][3] += n;
}

Voxels voxels_from(const std::vector<Moments>& parts, Swap swap) {
  const Axes<int> source = swap(Axes<int>{0, 1, 2});
  const int order[] = {source.z, source.y, source.x, 3};
  const auto total = [&](int i, int j) {
    __int128 sum = 0;
    for (const Moments& part : parts)
      sum += part.sums[greater(order[i], order[j])][lesser(order[i], order[j])];
    return sum;
  };
  Voxels voxels{.count = static_cast<Index>(total(3, 3))};
  const double count = static_cast<double>(voxels.count);
  for (int i = 0; i < 3 && count > 0; ++i) {
    voxels.centroid[i] = static_cast<double>(total(3, i)) / count;
    for (int j = 0; j < 3; ++j)
      voxels.covariance[i][j] =
          static_cast<double>(total(3, 3) * total(i, j) - total(3, i) * total(3, j)) /
          (count * count);
  }
  return voxels;
}

/// Bit 9z + 3y + x, with each from 0 to 2, is a voxel of the 3 x 3 x 3 around `at`.
u32 neighbours_of(const BitImage& bits, Extent at) {
  u32 found = 0;
  unrolled<9>([&](auto i) LK_LAMBDA {
    found |= (bits_from(bits.row(at.z + i / 3 - 1, at.y + i % 3 - 1), at.x - 1) & 7) << 3 * i;
  });
  return found;
}

/// The neighbour in the direction `step`, and the four beside it. Any of them that is inside keeps
/// the vertex on that side of a voxel from being a corner of the hull.
constexpr u32 screen_of(Extent step) {
  const int middle = 13 + 9 * step.z + 3 * step.y + step.x;
  u32 screen = 1u << middle;
  for (const int aside : {step.z ? 0 : 9, step.y ? 0 : 3, step.x ? 0 : 1})
    screen |= 1u << (middle + aside) | 1u << (middle - aside);
  return screen;
}

/// `heights` are x times `sign`.
void add_outposts(const BitImage& bits, const Heights& heights, Index sign, Swap swap,
                  Voxels& voxels) {
  const Extent steps[] = {{-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}, {0, 0, sign}};
  u32 screens[std::size(steps)];
  std::ranges::transform(steps, screens, screen_of);
  heights.for_each_summit([&](Index z, Index y, Index height) {
    const Index x = sign * height;
    const u32 neighbours = neighbours_of(bits, {z, y, x});
    u64 open = 0;
    for (std::size_t i = 0; i < std::size(steps); ++i) open |= u64{!(neighbours & screens[i])} << i;
    for_each_bit(open, [&](int i) {
      const Extent vertex{2 * z + steps[i].z, 2 * y + steps[i].y, 2 * x + steps[i].x};
      voxels.outposts.push_back(point_of(swap(vertex)));
    });
    voxels.seed = point_of(swap(Extent{2 * z, 2 * y, 2 * x}));
  });
}

}  // namespace

Voxels survey_voxels(const BitImage& bits, Swap swap) {
  const Extent shape = bits.shape;
  const int workers = workers_for(static_cast<double>(shape.z * shape.y * (40 + shape.x / 16)));
  std::vector<Moments> parts(workers);
  Heights leftward(shape), rightward(shape);
  for_each_row_of(shape, workers, [&](Index z, Index y, int worker) {
    const u64* const row = bits.row(z, y);
    const RowSpan span = span_in(0, bits.words, [&](Index w) { return row[w]; });
    if (span.empty()) return;
    add_row(row, span, z, y, parts[worker]);
    leftward.set(z, y, -span.begin);
    rightward.set(z, y, span.end - 1);
  });
  Voxels voxels = voxels_from(parts, swap);
  add_outposts(bits, leftward, -1, swap, voxels);
  add_outposts(bits, rightward, 1, swap, voxels);
  return voxels;
}

}  // namespace lk::LK_ISA
