// Exact distances between two boundaries, computed only where they are asked for. A vector of
// columns is taken at a time: the distance along x is known for every row, and the search along y
// and then z moves outwards until no lane can improve.
#include "lesionkit/scores.hpp"
#include "loops/bits.hpp"
#include "runtime/checks.hpp"
#include "runtime/orientation.hpp"

namespace lk::LK_ISA {
namespace {

using V = Vec<double>;
constexpr Index step = lanes<double>;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// The pixels of a mask that have a face on its boundary, row by row.
struct Boundary {
  struct Row {
    Index z, y, first, last;  ///< `first` and `last` bound its part of `xs`
  };

  explicit Boundary(const BitImage& mask) {
    for_each_row({0, {}, mask.shape}, [&](Index z, Index y) {
      const Index first = std::ssize(xs);
      for (Index w = 0; w < mask.words; ++w) {
        const u64* const word = mask.row(z, y) + w;
        if (!*word) continue;
        u64 core = from_left(word) & from_right(word) & word[-mask.row_step] & word[mask.row_step];
        if (mask.deep) core &= word[-mask.plane_step] & word[mask.plane_step];
        for_each_bit(*word & ~core, [&](int bit) { xs.push_back(static_cast<i32>(64 * w + bit)); });
      }
      if (std::ssize(xs) == first) return;
      if (rows.size() % 64 == 63) check_interrupt();
      if (rows.empty() || rows.back().z != z) planes.push_back(std::ssize(rows));
      rows.push_back({z, y, first, std::ssize(xs)});
    });
    planes.push_back(std::ssize(rows));
  }

  /// The first of a row's pixels at or after `x`.
  Index find(const Row& row, Index x) const {
    return std::lower_bound(xs.begin() + row.first, xs.begin() + row.last, x) - xs.begin();
  }

  std::vector<i32> xs;
  std::vector<Row> rows;
  std::vector<Index> planes;  ///< where the rows of each non-empty plane begin, and the end
};

/// The least of `value(i) + (unit * (position(i) - centre))^2` for i in first..last, exact in the
/// `wanted` lanes. Positions rise with i.
template <class Position, class Value>
V search_outwards(Index first, Index last, Index centre, double unit, Flags<double> wanted,
                  const Position& position, const Value& value) {
  Index after = first;
  for (Index size = last - first; size > 0;) {
    const Index half = size / 2;
    const bool below = position(after + half) < centre;
    after += below ? half + 1 : 0;
    size = below ? size - half - 1 : half;
  }
  V best(infinity);
  const auto improves = [&](Index i) LK_LAMBDA {
    const double gap = unit * static_cast<double>(position(i) - centre);
    if (xsimd::none(wanted & (best > gap * gap))) return false;
    best = xsimd::min(best, value(i) + gap * gap);
    return true;
  };
  for (Index before = after - 1; before >= first || after < last;) {
    if (after < last) after = improves(after) ? after + 1 : last;
    if (before >= first) before = improves(before) ? before - 1 : first - 1;
  }
  return best;
}

/// Squared distances to a boundary from the columns `x` to `x + step`, remembered as they are
/// found.
class ColumnDistances {
 public:
  ColumnDistances(const Boundary& to, Axes<double> spacing, Index height)
      : to_(to),
        spacing_(spacing),
        height_(height),
        planes_(std::ssize(to.planes) - 1),
        known_for_(std::ssize(to.rows) + planes_ * height, -1),
        known_(std::ssize(known_for_) * step, Uninitialized{}) {}

  V in_space(Index z, Index y, Index x, Flags<double> wanted) {
    x_ = x;
    return search_outwards(
        0, planes_, z, spacing_.z, wanted, [&](Index p) { return to_.rows[to_.planes[p]].z; },
        [&](Index p) {
          return in_plane(p, y, planes_ == 1 && height_ == 0 ? wanted : Flags<double>(true));
        });
  }

 private:
  template <class Compute>
  V remembered(Index slot, const Compute& compute) {
    if (std::exchange(known_for_[slot], static_cast<i32>(x_)) != x_)
      store(&known_[slot * step], compute());
    return load(&known_[slot * step]);
  }

  V in_plane(Index plane, Index y, Flags<double> wanted) {
    const auto compute = [&] {
      return search_outwards(
          to_.planes[plane], to_.planes[plane + 1], y, spacing_.y, wanted,
          [&](Index r) { return to_.rows[r].y; }, [&](Index r) { return in_row(r); });
    };
    return height_ == 0 ? compute()
                        : remembered(std::ssize(to_.rows) + plane * height_ + y, compute);
  }

  V in_row(Index r) {
    return remembered(r, [&] {
      const Boundary::Row& row = to_.rows[r];
      const V columns = lane_indices<double>() + static_cast<double>(x_);
      V nearest(infinity);
      for (Index i = greater(to_.find(row, x_) - 1, row.first); i < row.last; ++i) {
        nearest = xsimd::min(nearest, xsimd::abs(columns - static_cast<double>(to_.xs[i])));
        if (to_.xs[i] >= x_ + step) break;
      }
      return (nearest * spacing_.x) * (nearest * spacing_.x);
    });
  }

  const Boundary& to_;
  Axes<double> spacing_;
  Index height_, planes_, x_ = 0;
  std::vector<i32> known_for_;
  Buffer<double> known_;
};

double directed(const Boundary& from, const Boundary& to, const ConstView& mask,
                Axes<double> spacing, double percentile) {
  // The pixels of `from`, grouped by vector of columns.
  struct Query {
    i32 row, first;
  };
  std::vector<std::vector<Query>> queries(ceil_div(mask.shape.x, step));
  for (Index r = 0; r < std::ssize(from.rows); ++r)
    for (Index i = from.rows[r].first; i < from.rows[r].last; ++i)
      if (i == from.rows[r].first || from.xs[i] / step != from.xs[i - 1] / step)
        queries[from.xs[i] / step].push_back({static_cast<i32>(r), static_cast<i32>(i)});

  std::vector<double> squares(from.xs.size());
  const int workers = workers_for(100.0 * static_cast<double>(squares.size()));
  std::vector<std::optional<ColumnDistances>> caches(workers);
  parallel_for(std::ssize(queries), workers, [&](Index block, int worker) {
    // Only in a volume is a plane's distance asked for twice.
    if (!caches[worker]) caches[worker].emplace(to, spacing, mask.ndim == 3 ? mask.shape.y : 0);
    for (const Query query : queries[block]) {
      if (query.row % 16 == 0) check_interrupt();
      const Boundary::Row& row = from.rows[query.row];
      u64 wanted = 0;
      for (Index i = query.first; i < row.last && from.xs[i] / step == block; ++i)
        wanted |= u64{1} << from.xs[i] % step;
      double found[step];
      store(found,
            caches[worker]->in_space(row.z, row.y, block * step, flags_from<double>(wanted)));
      Index i = query.first;
      for_each_bit(wanted, [&](int lane) { squares[i++] = found[lane]; });
    }
  });

  const double rank = percentile / 100 * static_cast<double>(squares.size() - 1);
  const auto below = squares.begin() + static_cast<Index>(rank);
  std::nth_element(squares.begin(), below, squares.end());
  const double low = std::sqrt(*below), share = rank - std::floor(rank);
  return share == 0 ? low
                    : low + share * (std::sqrt(*std::min_element(below + 1, squares.end())) - low);
}

void measure(const ConstView& a, const ConstView& b, double percentile, Axes<double> spacing,
             Table<double> out) {
  for_each_image(a, 1, [&](Index i) {
    const Boundary first(BitImage::of(a, i)), second(BitImage::of(b, i));
    if (first.xs.empty() || second.xs.empty())
      out[i] = first.xs.empty() == second.xs.empty() ? 0 : infinity;
    else
      out[i] = greater(directed(first, second, a, spacing, percentile),
                       directed(second, first, a, spacing, percentile));
  });
}

}  // namespace

void hausdorff(const ConstView& a, const ConstView& b, double percentile, Axes<double> spacing,
               Table<double> out) {
  Checks check("a", a, DType::u8);
  check.input("b", b, DType::u8);
  require_between("percentile", percentile, 0, 100);
  check.spacing("spacing", spacing);
  check.table("out", out, {a.count});

  const Orientation turn = Orientation::by_shape(a);
  measure(turn(a), turn(b), percentile, turn(spacing), out);
}

}  // namespace lk::LK_ISA
