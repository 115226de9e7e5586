// The exact Euclidean distance transform. Squared distances separate by axis: those along x come
// from the mask's bits, and then along y, and along z, each pixel takes
//
//   least over j of  squares[j] + (spacing * (row - j))^2.
//
// A strip of neighbouring columns is solved at once, one column in each lane. The best j never
// falls as the row rises, so the middle row's best j divides the candidates of the rows above from
// those of the rows below. Neighbouring columns have nearly the same best j, and share one range.
#include "lesionkit/regions.hpp"
#include "loops/bits.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

constexpr double cycles_per_pixel = 3;

/// Squares have the type W. It is i32 if the spacing is equal and the diagonal has fewer pixels
/// than this, and otherwise double.
constexpr double longest_in_integers = 32'000;

/// The square of a pixel that has no outside pixel in sight. Any other square can be added to it.
template <class W>
constexpr W unreached = std::is_integral_v<W> ? W{1 << 30} : std::numeric_limits<W>::infinity();

constexpr int strip_vectors = 2;
template <class W>
constexpr Index strip_width = strip_vectors * lanes<W>;

/// One row of a strip.
template <class W>
using StripRow = std::array<Vec<W>, strip_vectors>;

struct Span {
  Index begin, end;
  Index size() const { return end - begin; }
};

/// The squares of a strip's columns, and the pass along them.
template <class W>
class Strip {
 public:
  Strip(Index length, double spacing)
      : length_(length),
        squares_(length * strip_width<W>, Uninitialized{}),
        gaps_(2 * (length + block), Uninitialized{}) {
    for (Index gap = -length - block; gap < length + block; ++gap) {
      const double distance = spacing * static_cast<double>(gap);
      gaps_[gap + length + block] = static_cast<W>(distance * distance);
    }
  }

  W* row(Index index) const { return &squares_[index * strip_width<W>]; }

  /// Makes the lanes from `columns` on repeat the last column, so that they widen no search.
  void pad(Index columns) const {
    if (columns == strip_width<W>) return;
    for (Index i = 0; i < length_; ++i) {
      const Vec<W> last(row(i)[columns - 1]);
      for (Index x = 0; x < strip_width<W>; x += lanes<W>) {
        const auto is_column = lane_indices<W>() < Vec<W>(static_cast<W>(columns - x));
        store(row(i) + x, xsimd::select(is_column, load(row(i) + x), last));
      }
    }
  }

  /// Calls `outside(row)` for each row that is all zeros, and `write(row, squares)` for the others.
  template <class Outside, class Write>
  void solve(const Outside& outside, const Write& write) const {
    for (Index begin = 0; begin < length_;) {
      if (is_outside(begin)) {
        outside(begin++);
        continue;
      }
      Index end = begin + 1;
      while (end < length_ && !is_outside(end)) ++end;
      // Nothing beyond a row of zeros can be nearer than that row.
      Span candidates{greater<Index>(begin - 1, 0), lesser(end + 1, length_)};
      while (candidates.size() > 1 && is_unreached(candidates.begin)) ++candidates.begin;
      while (candidates.size() > 1 && is_unreached(candidates.end - 1)) --candidates.end;
      divide({begin, end}, candidates, write);
      begin = end;
    }
  }

 private:
  static constexpr int block = 4;  ///< rows that try each candidate together
  static constexpr Index few_rows = 8, few_candidates = 8, long_search = 1 << 12;

  LK_INLINE Vec<W> vector(Index index, int v) const { return load(row(index) + v * lanes<W>); }

  LK_INLINE bool is_outside(Index index) const {
    return xsimd::all((vector(index, 0) | vector(index, 1)) == Vec<W>(0));
  }

  /// The pass along x came first, so a row is unreached in all its columns or in none.
  bool is_unreached(Index index) const { return *row(index) == unreached<W>; }

  /// The squared distances from row `index` to the rows 0, 1, 2, ...
  const W* gaps_from(Index index) const { return &gaps_[length_ + block - index]; }

  template <class Write>
  void divide(Span rows, Span candidates, const Write& write) const {
    while (rows.size() > few_rows && candidates.size() > few_candidates) {
      if (candidates.size() > long_search) check_interrupt();
      const Index middle = rows.begin + round_up(rows.size() / 2, block);
      const Span best = best_candidates(middle, candidates);
      divide({rows.begin, middle}, {candidates.begin, best.end}, write);
      rows.begin = middle;
      candidates.begin = best.begin;
    }
    for (Index first = rows.begin; first < rows.end; first += block)
      try_all({first, rows.end}, candidates, write);
  }

  /// The candidates among which each column of row `index` has its best.
  LK_INLINE Span best_candidates(Index index, Span candidates) const {
    const W* const gaps = gaps_from(index);
    Vec<W> candidate(static_cast<W>(candidates.begin));
    StripRow<W> least{unreached<W>, unreached<W>}, best{candidate, candidate};
    for (Index j = candidates.begin; j < candidates.end; ++j, candidate += W{1}) {
      unrolled<strip_vectors>([&](auto v) LK_LAMBDA {
        const Vec<W> square = vector(j, v) + gaps[j];
        const auto improves = square < least[v];
        best[v] = xsimd::select(improves, candidate, best[v]);
        least[v] = xsimd::min(least[v], square);
      });
    }
    return {static_cast<Index>(xsimd::reduce_min(xsimd::min(best[0], best[1]))),
            static_cast<Index>(xsimd::reduce_max(xsimd::max(best[0], best[1]))) + 1};
  }

  /// Solves the first `block` of `rows`.
  template <class Write>
  LK_INLINE void try_all(Span rows, Span candidates, const Write& write) const {
    const W* const gaps = gaps_from(rows.begin);
    StripRow<W> least[block];
    unrolled<block>([&](auto r) LK_LAMBDA { least[r] = {unreached<W>, unreached<W>}; });
    for (Index j = candidates.begin; j < candidates.end; ++j) {
      const StripRow<W> squares{opaque(vector(j, 0)), opaque(vector(j, 1))};
      unrolled<block>([&](auto r) LK_LAMBDA {
        const Vec<W> gap(gaps[j - r]);
        unrolled<strip_vectors>(
            [&](auto v) LK_LAMBDA { least[r][v] = xsimd::min(least[r][v], squares[v] + gap); });
      });
    }
    unrolled<block>([&](auto r) LK_LAMBDA {
      if (r < rows.size()) write(rows.begin + r, least[r]);
    });
  }

  Index length_;
  Buffer<W> squares_, gaps_;
};

/// Squared distances along the rows of one plane, for strips taken from left to right.
template <class W>
class AlongRows {
 public:
  AlongRows(const BitImage& mask, Index z, Index first_column, double spacing)
      : mask_(mask),
        z_(z),
        spacing_(static_cast<W>(spacing)),
        nearest_(mask.shape.y, Uninitialized{}) {
    for (Index y = 0; y < mask.shape.y; ++y)
      nearest_[y] = {last_before(y, first_column), first_from(y, first_column)};
  }

  /// Fills the strip's row `y`, whose first column is `x`.
  LK_INLINE void read(Index y, Index x, W* squares) {
    auto& [before, after] = nearest_[y];
    const u64 outside = outside_bits(y, x / 64) >> x % 64 & low_bits(strip_width<W>);
    if (outside) after = first_from(y, x + strip_width<W>);

    if (outside == low_bits(strip_width<W>)) {
      std::fill_n(squares, strip_width<W>, W{0});
    } else if (!outside && before == -unreached<W> && after == unreached<W>) {
      std::fill_n(squares, strip_width<W>, unreached<W>);
    } else {
      StripRow<W> columns, distances;
      unrolled<strip_vectors>([&](auto v) LK_LAMBDA {
        columns[v] = lane_indices<W>() + static_cast<W>(x + v * lanes<W>);
        distances[v] = xsimd::select(flags_from<W>(outside >> v * lanes<W>), Vec<W>(0),
                                     xsimd::min(columns[v] - before, after - columns[v]));
      });
      const u64 ends_of_runs = outside & ~(outside << 1 & outside >> 1);
      for_each_bit(ends_of_runs, [&](int bit) LK_LAMBDA {
        unrolled<strip_vectors>([&](auto v) LK_LAMBDA {
          distances[v] = xsimd::min(distances[v], xsimd::abs(columns[v] - static_cast<W>(x + bit)));
        });
      });
      unrolled<strip_vectors>([&](auto v) LK_LAMBDA {
        if constexpr (std::is_floating_point_v<W>) distances[v] *= spacing_;
        store(squares + v * lanes<W>, distances[v] * distances[v]);
      });
    }
    if (outside) before = static_cast<W>(x + std::bit_width(outside) - 1);
  }

 private:
  /// The columns of a row's nearest outside pixels on either side of the strip.
  struct Nearest {
    W before, after;
  };

  u64 outside_bits(Index y, Index word) const {
    return ~mask_.row(z_, y)[word] & mask_.valid(word);
  }

  W last_before(Index y, Index x) const {
    u64 wanted = ~(~u64{0} << x % 64);
    for (Index word = x / 64; word >= 0; --word, wanted = ~u64{0})
      if (const u64 bits = outside_bits(y, word) & wanted)
        return static_cast<W>(64 * word + std::bit_width(bits) - 1);
    return -unreached<W>;
  }

  LK_INLINE W first_from(Index y, Index x) const {
    u64 wanted = ~u64{0} << x % 64;
    for (Index word = x / 64; word < mask_.words; ++word, wanted = ~u64{0})
      if (const u64 bits = outside_bits(y, word) & wanted)
        return static_cast<W>(64 * word + std::countr_zero(bits));
    return unreached<W>;
  }

  const BitImage& mask_;
  Index z_;
  W spacing_;
  Buffer<Nearest> nearest_;
};

/// A strip's columns in the output, which between the passes holds squares as i32 or float.
template <class W>
class OutputStrip {
 public:
  OutputStrip(std::byte* first, Index row_stride, Index column_stride, Index columns)
      : first_(first),
        row_stride_(row_stride),
        column_stride_(column_stride),
        columns_(columns),
        is_dense_(columns == strip_width<W> && column_stride == sizeof(float)) {}

  LK_INLINE void read_squares(Index row, W* squares) const {
    Stored values[strip_width<W>]{};
    const std::byte* const from = first_ + row * row_stride_;
    if (is_dense_) std::memcpy(values, from, sizeof values);
    else
      for (Index x = 0; x < columns_; ++x)
        std::memcpy(values + x, from + x * column_stride_, sizeof(Stored));
    std::copy_n(values, strip_width<W>, squares);
  }

  LK_INLINE void write_zeros(Index row) const {
    const float zeros[strip_width<W>]{};
    write(row, zeros);
  }

  LK_INLINE void write_squares(Index row, const StripRow<W>& squares) const {
    W wide[strip_width<W>];
    Stored values[strip_width<W>];
    unrolled<strip_vectors>([&](auto v) LK_LAMBDA { store(wide + v * lanes<W>, squares[v]); });
    for (Index x = 0; x < strip_width<W>; ++x) values[x] = static_cast<Stored>(wide[x]);
    write(row, values);
  }

  LK_INLINE void write_distances(Index row, const StripRow<W>& squares, double unit) const {
    W wide[strip_width<W>];
    float values[strip_width<W>];
    unrolled<strip_vectors>([&](auto v) LK_LAMBDA { store(wide + v * lanes<W>, squares[v]); });
    if (std::is_integral_v<W> && unit == 1) {
      for (Index x = 0; x < strip_width<W>; ++x) values[x] = std::sqrt(static_cast<float>(wide[x]));
    } else {
      for (Index x = 0; x < strip_width<W>; ++x)
        values[x] = static_cast<float>(std::sqrt(static_cast<double>(wide[x])) * unit);
    }
    if constexpr (std::is_integral_v<W>)
      if (wide[0] == unreached<W>) std::ranges::fill(values, INFINITY);
    write(row, values);
  }

 private:
  using Stored = std::conditional_t<std::is_integral_v<W>, i32, float>;

  template <class T>
  LK_INLINE void write(Index row, const T (&values)[strip_width<W>]) const {
    std::byte* const to = first_ + row * row_stride_;
    if (is_dense_) std::memcpy(to, values, sizeof values);
    else
      for (Index x = 0; x < columns_; ++x)
        std::memcpy(to + x * column_stride_, values + x, sizeof(T));
  }

  std::byte* first_;
  Index row_stride_, column_stride_, columns_;
  bool is_dense_;
};

/// Calls `body(layer, columns)` in parallel, on spans of whole strips that cover each layer.
template <class Body>
void for_each_span(Index layers, Index length, Index width, const Body& body) {
  const int workers = workers_for(cycles_per_pixel * static_cast<double>(layers * length * width));
  const Index wanted = workers > 1 ? ceil_div(4 * workers, layers) : 1;
  const Index size = round_up(ceil_div(width, wanted), strip_width<i32>),
              spans = ceil_div(width, size);
  // Threads that work far apart do not wait for each other's fresh pages.
  const Index parts = lesser<Index>(layers, 16 * workers);
  parallel_for(parts * spans, workers, [&](Index task, int) {
    const Index part = task / spans, begin = task % spans * size;
    for (Index layer = layers * part / parts; layer < layers * (part + 1) / parts; ++layer)
      body(layer, Span{begin, lesser(begin + size, width)});
  });
}

template <class W>
void pass_along_x_and_y(const BitImage& mask, const View& out, Axes<double> spacing, double unit) {
  const Extent shape = mask.shape;
  for_each_span(shape.z, shape.y, shape.x, [&](Index z, Span span) {
    AlongRows<W> along_rows(mask, z, span.begin, spacing.x);
    const Strip<W> strip(shape.y, spacing.y);
    for (Index x = span.begin; x < span.end; x += strip_width<W>) {
      check_interrupt();
      const Index columns = lesser(strip_width<W>, span.end - x);
      const OutputStrip<W> output(out.address(z, 0, x), out.stride.y, out.stride.x, columns);
      for (Index y = 0; y < shape.y; ++y) along_rows.read(y, x, strip.row(y));
      strip.pad(columns);
      const bool is_last_pass = shape.z == 1;
      const auto write = [=](Index y, const StripRow<W>& squares) LK_LAMBDA {
        if (is_last_pass) output.write_distances(y, squares, unit);
        else output.write_squares(y, squares);
      };
      strip.solve([&](Index y) LK_LAMBDA { output.write_zeros(y); }, write);
    }
  });
}

template <class W>
void pass_along_z(const BitImage& mask, const View& out, Axes<double> spacing, double unit) {
  const Extent shape = mask.shape;
  for_each_span(shape.y, shape.z, shape.x, [&](Index y, Span span) {
    const Strip<W> strip(shape.z, spacing.z);
    for (Index x = span.begin; x < span.end; x += strip_width<W>) {
      check_interrupt();
      const Index columns = lesser(strip_width<W>, span.end - x);
      const OutputStrip<W> output(out.address(0, y, x), out.stride.z, out.stride.x, columns);
      for (Index z = 0; z < shape.z; ++z) {
        const u64 inside = mask.row(z, y)[x / 64] >> x % 64 & low_bits(columns);
        if (inside) output.read_squares(z, strip.row(z));
        else std::fill_n(strip.row(z), strip_width<W>, W{0});
      }
      strip.pad(columns);
      const auto write = [=](Index z, const StripRow<W>& squares)
                             LK_LAMBDA { output.write_distances(z, squares, unit); };
      strip.solve([](Index) { /* The zeros are there already. */ }, write);
    }
  });
}

/// `spacing` is in multiples of `unit`.
template <class W>
void transform(const BitImage& mask, const View& out, Axes<double> spacing, double unit) {
  pass_along_x_and_y<W>(mask, out, spacing, unit);
  if (mask.shape.z > 1) pass_along_z<W>(mask, out, spacing, unit);
}

/// The axis that is to serve as x.
Index Extent::* row_axis_for(Extent shape, Axes<double> spacing) {
  // Columns that lie far apart have no candidates in common.
  Index Extent::* axis = &Extent::x;
  if (spacing.x > 16 * lesser(spacing.y, spacing.z))
    axis = spacing.z < spacing.y ? &Extent::z : &Extent::y;

  // A strip is scratch memory as long as its axis, and wastes the lanes that x does not fill.
  const auto longest = std::ranges::max({&Extent::x, &Extent::y, &Extent::z}, {},
                                        [&](auto other) { return shape.*other; });
  const bool is_narrow = shape.*axis < 8 || shape.*longest > 4096;
  return is_narrow && shape.*longest > 16 * (shape.*axis) ? longest : axis;
}

template <class T>
void swap_with_x(Axes<T>& values, Index Extent::* axis) {
  if (axis != &Extent::x) std::swap(values.x, axis == &Extent::y ? values.y : values.z);
}

}  // namespace

void distance_transform(const ConstView& given_mask, Axes<double> spacing, const View& given_out) {
  Checks check("mask", given_mask, DType::u8);
  check.spacing("spacing", spacing);
  check.output("out", given_out, DType::f32);
  if (given_mask.ndim == 2) spacing.z = spacing.y;
  const auto [least, most] = std::minmax({spacing.z, spacing.y, spacing.x});
  require_between("the ratio of two spacings", most / least, 1, max_spacing_ratio);

  ConstView mask = given_mask;
  View out = given_out;
  const auto row_axis = row_axis_for(mask.shape, spacing);
  for (Extent* values : {&mask.shape, &mask.stride, &out.shape, &out.stride})
    swap_with_x(*values, row_axis);
  swap_with_x(spacing, row_axis);

  const Extent shape = mask.shape;
  const bool fits_integers =
      least == most && std::hypot(shape.z, shape.y, shape.x) < longest_in_integers;
  // Dividing by a power of two changes no digit, and keeps the squares in the range of float.
  const double unit = fits_integers ? least : std::ldexp(1.0, std::ilogb(least));
  const Axes<double> steps{spacing.z / unit, spacing.y / unit, spacing.x / unit};
  const auto transform_image = fits_integers ? transform<i32> : transform<double>;
  for_each_image(mask, cycles_per_pixel, [&](Index i) {
    transform_image(BitImage::of(mask, i), out.image(i), steps, unit);
  });
}

}  // namespace lk::LK_ISA
