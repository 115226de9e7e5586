// Resampling by a map that keeps the axes apart. Each tile of the output takes one pass for each
// axis, through scratch that stays in the cache. A pass reads its rows through a table of
// pointers, so a row that needs no arithmetic is never copied.
#include "kernels/resampling/passes.hpp"

namespace lk::LK_ISA {
namespace {

/// Of the source or the output that a tile spans, in the working type.
constexpr double tile_bytes = 512 << 10;
/// The tables of taps cover at most so much of each axis at a time.
constexpr Index longest_table = 1 << 16;

/// A stretch of z or y, whose taps count only the rows that are needed.
struct RowStretch : Stretch {
  RowStretch(Stretch stretch, int order) : Stretch(std::move(stretch)) {
    if (order == 0) {
      for (const Taps& own : taps) needed.push_back(own.voxels[0]);
      return;
    }
    constexpr i32 unused = -1;
    std::vector<i32> places(source_end - source_begin, unused);
    for (Taps& own : taps) {
      for (int tap = 0; tap < own.count; ++tap) {
        i32& place = places[own.voxels[tap]];
        if (place == unused) {
          place = static_cast<i32>(needed.size());
          needed.push_back(own.voxels[tap]);
        }
        own.voxels[tap] = place;
      }
    }
  }

  /// With order 0, the row for each index of the output, which leaves nothing for a pass to do.
  std::vector<i32> needed;
};

struct ColumnStretch : Stretch {
  ColumnStretch(Stretch stretch, int order, DType dtype) : Stretch(std::move(stretch)) {
    i32 next = 0;
    const bool is_shift = order == 0 && std::ranges::all_of(taps, [&](const Taps& own) {
                            return own.voxels[0] == next++;
                          });
    if (!is_shift) sampler.emplace(*this, order, dtype);
  }

  std::optional<RowSampler> sampler;
};

/// The rows of a tile between two passes.
struct Block {
  Extent shape;
  DType dtype;
  std::vector<const std::byte*> rows;
};

/// Takes tiles through their passes. Each task has one.
class TileSampler {
 public:
  /// `sequence` holds the axes in the order of their passes.
  TileSampler(const Sampling& sampling, AxisOrder sequence)
      : sampling_(sampling), sequence_(sequence), dtype_(sampling.out.dtype) {}

  void run(Index image, const RowStretch& z, const RowStretch& y, const ColumnStretch& x) {
    StagedImage staged;
    ConstView source =
        crop(sampling_.source.image(image), {z.source_begin, y.source_begin, x.source_begin},
             {z.source_end, y.source_end, x.source_end});
    if (!has_vector_rows(source)) {
      staged = StagedImage(source);
      copy_box(source, staged.view);
      source = staged.view;
    }
    block_.shape = {std::ssize(z.needed), std::ssize(y.needed), source.shape.x};
    block_.dtype = source.dtype;
    block_.rows.resize(block_.shape.z * block_.shape.y);
    const std::byte** next = block_.rows.data();
    for (const Index plane : z.needed)
      for (const Index row : y.needed) *next++ = source.address(plane, row);

    const Axes<bool> has_pass{sampling_.map.z.order > 0, sampling_.map.y.order > 0,
                              x.sampler.has_value()};
    int passes_left = has_pass.z + has_pass.y + has_pass.x;
    const View out =
        crop(sampling_.out.image(image), {z.begin, y.begin, x.begin}, {z.end, y.end, x.end});
    write_by_rows(out, [&](const View& out_rows) {
      if (passes_left == 0) return copy_to(out_rows);
      for (const int axis : sequence_) {
        if (!along(has_pass, axis)) continue;
        Extent shape = block_.shape;
        along(shape, axis) = along(out.shape, axis);
        const bool is_last = --passes_left == 0;
        const View target = is_last ? out_rows : scratch_[passes_left - 1].view(shape, dtype_);
        next_rows_.resize(shape.z * shape.y);
        if (axis == 2) pass_within_rows(*x.sampler, target);
        else pass_between_rows(axis, axis == 0 ? z : y, target, is_last);
        block_.shape = shape;
        block_.dtype = dtype_;
        block_.rows.swap(next_rows_);
      }
    });
  }

 private:
  class Scratch {
   public:
    View view(Extent shape, DType dtype) {
      const Index item = size_of(dtype), row = round_up(shape.x * item, sizeof(Vec<u8>));
      if (const Index size = shape.z * shape.y * row; size > size_) {
        size_ = size + size / 4;  // the next tile may be a little larger
        memory_ = Buffer<std::byte>(size_, Uninitialized{});
      }
      View view = view_of(reinterpret_cast<u8*>(memory_.data()), shape.z, shape.y, shape.x);
      view.dtype = dtype;
      view.stride = {shape.y * row, row, item};
      return view;
    }

   private:
    Buffer<std::byte> memory_;
    Index size_ = 0;
  };

  void copy_to(const View& target) const {
    const RowBlender convert = block_.dtype == dtype_ ? nullptr : row_blender(block_.dtype, 1);
    const double weight = 1;
    const std::byte* const* row = block_.rows.data();
    for (Index z = 0; z < target.shape.z; ++z) {
      for (Index y = 0; y < target.shape.y; ++y, ++row) {
        if (convert) convert(row, &weight, target.address(z, y), target.shape.x);
        else std::memcpy(target.address(z, y), *row, target.shape.x * size_of(dtype_));
      }
    }
  }

  void pass_between_rows(int axis, const RowStretch& stretch, const View& target, bool is_last) {
    RowBlender blenders[4];
    for (int count = 1; count <= 4; ++count) blenders[count - 1] = row_blender(block_.dtype, count);
    const bool may_keep_rows = !is_last && block_.dtype == dtype_;
    const Index height = block_.shape.y;
    const std::byte** next = next_rows_.data();
    for (Index z = 0; z < target.shape.z; ++z) {
      for (Index y = 0; y < target.shape.y; ++y, ++next) {
        const Taps& taps = stretch.taps[axis == 0 ? z : y];
        const std::byte* rows[4] = {};
        for (int tap = 0; tap < taps.count; ++tap) {
          const Index voxel = taps.voxels[tap];
          rows[tap] = block_.rows[axis == 0 ? voxel * height + y : z * height + voxel];
        }
        if (taps.count == 1 && may_keep_rows) {
          *next = rows[0];
        } else {
          *next = target.address(z, y);
          blenders[taps.count - 1](rows, taps.weights.data(), target.address(z, y), target.shape.x);
        }
      }
    }
  }

  void pass_within_rows(const RowSampler& sampler, const View& target) {
    constexpr Index most_rows = RowSampler::most_rows;
    const RowBlender convert = block_.dtype == dtype_ ? nullptr : row_blender(block_.dtype, 1);
    const View converted = converted_.view({1, convert ? most_rows : 0, block_.shape.x}, dtype_);
    const double weight = 1;
    const std::byte* rows[most_rows];
    std::byte* out[most_rows];
    Index count = 0, index = 0;
    for (Index z = 0; z < target.shape.z; ++z) {
      for (Index y = 0; y < target.shape.y; ++y, ++index) {
        rows[count] = block_.rows[index];
        if (convert) {
          convert(&rows[count], &weight, converted.address(0, count), block_.shape.x);
          rows[count] = converted.address(0, count);
        }
        next_rows_[index] = out[count] = target.address(z, y);
        if (++count == most_rows) sampler(rows, out, std::exchange(count, 0));
      }
    }
    if (count > 0) sampler(rows, out, count);
  }

  const Sampling& sampling_;
  AxisOrder sequence_;
  DType dtype_;
  Block block_;
  std::vector<const std::byte*> next_rows_;
  Scratch scratch_[2], converted_;
};

/// The axis that shrinks most goes first. The order decides the rounding, so it may depend on the
/// map and the shapes, but never on the strides. This gives each axis its place.
Axes<int> pass_places(const Sampling& sampling) {
  const auto urgency = [&](int axis) {
    const double step = std::abs(along(along(sampling.map, axis).step, axis));
    if (along(sampling.out.shape, axis) == 1) return std::pair(HUGE_VAL, -axis);
    // Rows usually lie along x, and that pass costs most, so it goes where there are fewest.
    return std::pair(step, step < 1 ? axis : -axis);
  };
  Axes<int> places;
  for (int axis = 0; axis < 3; ++axis)
    for (int other = 0; other < 3; ++other)
      if (urgency(other) > urgency(axis)) ++along(places, axis);
  return places;
}

/// Fills what lies around the box from `begin` to `end`.
void fill_around(View out, Extent begin, Extent end, double fill) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto slab = [&](Index from, Index to) {
      Extent low, high = out.shape;
      along(low, axis) = from;
      along(high, axis) = to;
      return crop(out, low, high);
    };
    fill_images(slab(0, along(begin, axis)), fill);
    fill_images(slab(along(end, axis), along(out.shape, axis)), fill);
    out = slab(along(begin, axis), along(end, axis));
  }
}

/// The proportions of a tile: long rows, and whole cache lines of a view that lies across them.
Extent ideal_tile(const Sampling& sampling) {
  Extent ideal{16, 16, 1024};
  for (const ConstView& view : {sampling.source, ConstView(sampling.out)}) {
    if (dense_axis(view) == 2) continue;
    ideal = {8, 8, 512};
    along(ideal, dense_axis(view)) = 32;
  }
  return ideal;
}

/// The bytes that a tile spans, in the source or in the output, whichever is more along each axis.
double tile_footprint(const Axes<AlignedAxis>& axes, Extent size, DType dtype) {
  const auto reach = [](const AlignedAxis& axis, Index count) {
    return greater(axis.span(count), static_cast<double>(count));
  };
  const double row = reach(axes.x, size.x) * static_cast<double>(size_of(dtype));
  return reach(axes.z, size.z) * reach(axes.y, size.y) * greater<double>(row, cache_line);
}

/// Cuts one axis of a box into stretches of `size`.
template <class Part, class... Arguments>
std::vector<Part> cut(const AlignedAxis& axis, Index begin, Index end, Index size,
                      const Arguments&... arguments) {
  std::vector<Part> parts;
  for (; begin < end; begin += size)
    parts.emplace_back(axis.stretch(begin, lesser(begin + size, end)), axis.order(), arguments...);
  return parts;
}

/// Samples the same box of each image, which must lie inside the source.
void sample_box(const Sampling& sampling, const Axes<AlignedAxis>& axes, AxisOrder sequence,
                Extent begin, Extent end) {
  const Extent shape = crop(sampling.out, begin, end).shape;
  const double total =
      tile_footprint(axes, shape, sampling.out.dtype) * static_cast<double>(sampling.out.count);
  const int workers = workers_for(total / 6);
  const double most_bytes = lesser(tile_bytes, workers > 1 ? total / (2 * workers) : total);
  const Extent size = halved_until(shape, ideal_tile(sampling), [&](Extent tried) {
    return tile_footprint(axes, tried, sampling.out.dtype) <= most_bytes;
  });

  const auto planes = cut<RowStretch>(axes.z, begin.z, end.z, size.z);
  const auto rows = cut<RowStretch>(axes.y, begin.y, end.y, size.y);
  const auto columns = cut<ColumnStretch>(axes.x, begin.x, end.x, size.x, sampling.out.dtype);
  const Extent cuts{std::ssize(planes), std::ssize(rows), std::ssize(columns)};
  // A task takes a run of tiles, whose memory then tends to stay with one core's cache.
  const Index tiles = sampling.out.count * volume(cuts);
  const Index tasks = workers > 1 ? lesser<Index>(tiles, 4 * workers) : 1;
  parallel_for(tasks, workers, [&](Index task, int) {
    std::optional<FlushTinyResults> flush;  // a spline fades into a background of zeros
    if (sampling.order() == 3) flush.emplace();
    TileSampler sampler(sampling, sequence);
    for (Index index = tiles * task / tasks; index < tiles * (task + 1) / tasks; ++index) {
      check_interrupt();
      const Extent place = unravelled(index, cuts);
      sampler.run(index / volume(cuts), planes[place.z], rows[place.y], columns[place.x]);
    }
  });
}

}  // namespace

void sample_aligned(const Sampling& given) {
  // If the two lie differently in memory, the smaller is turned.
  const auto bytes = [](const ConstView& view) { return view.pixels() * size_of(view.dtype); };
  const Orientation orient(bytes(given.source) > bytes(given.out) ? given.source : given.out);
  Sampling sampling{orient(given.source), orient(given.out), orient(given.map), given.fill};
  const Axes<int> places = orient(pass_places(given));
  AxisOrder sequence;
  Axes<bool> is_reversed;
  for (int axis = 0; axis < 3; ++axis) {
    along(sampling.map, axis).step = orient(along(sampling.map, axis).step);
    sequence[along(places, axis)] = axis;
    if (Index& stride = along(sampling.source.stride, axis); stride < 0) {
      sampling.source.data += (along(sampling.source.shape, axis) - 1) * stride;
      stride = -stride;
      along(is_reversed, axis) = true;
    }
  }
  // Picking voxels rounds nothing, so it may go last, where there are often fewer rows.
  if (sampling.map.x.order == 0 && std::abs(sampling.map.x.step.x) < 4)
    std::ranges::stable_partition(sequence, [](int axis) { return axis != 2; });

  const Axes<AlignedAxis> axes{
      {sampling, 0, is_reversed.z}, {sampling, 1, is_reversed.y}, {sampling, 2, is_reversed.x}};
  const Extent begin{axes.z.begin(), axes.y.begin(), axes.x.begin()};
  const Extent end{axes.z.end(), axes.y.end(), axes.x.end()};
  const Boxes boxes(begin, end, {longest_table, longest_table, longest_table});
  parallel_for(boxes.count(), 1, [&](Index index, int) {
    sample_box(sampling, axes, sequence, boxes[index].begin, boxes[index].end);
  });
  fill_around(sampling.out, begin, end, sampling.fill);
}

}  // namespace lk::LK_ISA
