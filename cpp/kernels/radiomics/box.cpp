// Most of a mask is empty, so groups of rows are first tested for any byte that is not 0.
#include "lesionkit/radiomics.hpp"
#include "loops/bits.hpp"
#include "runtime/checks.hpp"
#include "runtime/orientation.hpp"

namespace lk::LK_ISA {
namespace {

constexpr Index bytes_at_once = 4096;

struct alignas(cache_line) Box {
  Extent start{max_image_pixels, max_image_pixels, max_image_pixels}, stop;
  Index pixels = 0, ones = 0;

  void absorb(const Box& other) {
    pixels += other.pixels;
    ones += other.ones;
    for (const auto axis : {&Extent::z, &Extent::y, &Extent::x}) {
      start.*axis = lesser(start.*axis, other.start.*axis);
      stop.*axis = greater(stop.*axis, other.stop.*axis);
    }
  }
};

LK_INLINE bool is_blank(const std::byte* memory, Index size) {
  const u8* const bytes = reinterpret_cast<const u8*>(memory);
  constexpr Index step = lanes<u8>;
  if (size < step) return std::all_of(bytes, bytes + size, [](u8 byte) { return byte == 0; });
  // All loads but the first and the last stay within a cache line.
  Vec<u8> first = load(bytes), second = load(bytes + size - step);
  Index x = -reinterpret_cast<std::uintptr_t>(bytes) % step;
  for (; x + 2 * step <= size; x += 2 * step) {
    first = first | load(bytes + x);
    second = second | load(bytes + x + step);
  }
  if (x + step <= size) first = first | load(bytes + x);
  return xsimd::all((first | second) == Vec<u8>(0));
}

/// Sets `flags` to 0 where a pixel of the row does not count, to 2 where it counts and is 1, and
/// else to 1.
using RowTest = void (*)(const std::byte* row, Index stride, Index width, double label, u8* flags);

template <class T>
void test_row(const std::byte* row, Index stride, Index width, double label, u8* __restrict flags) {
  const T* const pixels = reinterpret_cast<const T*>(row);
  const T wanted = static_cast<T>(label);
  const auto counts = [=](T value) LK_LAMBDA {
    const bool is_inside = label == 0 ? (value != 0) & is_finite(value) : value == wanted;
    return static_cast<u8>(is_inside + (is_inside & (value == 1)));
  };
  const Index step = stride / Index{sizeof(T)};
  if (step == 1) std::transform(pixels, pixels + width, flags, counts);
  else
    for (Index x = 0; x < width; ++x) flags[x] = counts(pixels[x * step]);
}

void search_rows(const ConstView& labels, Index z, Index first, Index last, double label,
                 RowTest test, u8* flags, Box& box) {
  const Index width = labels.shape.x, item = size_of(labels.dtype);
  for (Index y = first; y < last; ++y) {
    if (labels.stride.x == item && is_blank(labels.address(z, y), width * item)) continue;
    test(labels.address(z, y), labels.stride.x, width, label, flags);
    Box row{{z, y, width}, {z + 1, y + 1, 0}};
    for (Index x = 0; x < width; x += 64) {
      const u64 bits = bits_where(flags + x, [](Vec<u8> flag) { return flag != Vec<u8>(0); });
      const u64 ones = bits_where(flags + x, [](Vec<u8> flag) { return flag == Vec<u8>(2); });
      row.start.x = lesser(row.start.x, bits ? x + std::countr_zero(bits) : width);
      row.stop.x = bits ? x + std::bit_width(bits) : row.stop.x;
      row.pixels += std::popcount(bits);
      row.ones += std::popcount(ones);
    }
    if (row.pixels > 0) box.absorb(row);
  }
}

Box box_of(const ConstView& labels, double label, RowTest test) {
  const Extent shape = labels.shape;
  const Index row_bytes = shape.x * size_of(labels.dtype);
  const bool is_dense = labels.stride.x == size_of(labels.dtype) && labels.stride.y == row_bytes;
  const Index group = greater<Index>(bytes_at_once / row_bytes, 1);
  const Index rows_per_task = 256 * group, parts = ceil_div(shape.y, rows_per_task);
  const int workers = workers_for(0.06 * static_cast<double>(row_bytes * shape.y * shape.z));
  const Rows<u8> flags(workers, shape.x);
  std::vector<Box> boxes(workers);
  parallel_for(shape.z * parts, workers, [&](Index task, int worker) {
    const Index z = task / parts, first = task % parts * rows_per_task;
    for (Index y = first; y < lesser(first + rows_per_task, shape.y); y += group) {
      const Index last = lesser(y + group, shape.y);
      if (is_dense && is_blank(labels.address(z, y), (last - y) * row_bytes)) continue;
      search_rows(labels, z, y, last, label, test, flags[worker], boxes[worker]);
    }
  });
  for (int worker = 1; worker < workers; ++worker) boxes[0].absorb(boxes[worker]);
  return boxes[0].stop.x > 0 ? boxes[0] : Box{{}, {}};
}

template <class T>
bool can_hold(double label) {
  return label <= static_cast<double>(std::numeric_limits<T>::max()) &&
         static_cast<double>(static_cast<T>(label)) == label;
}

}  // namespace

void bounding_box(const ConstView& labels, double label, Table<i64> out) {
  Checks check("labels", labels,
               {DType::u8, DType::u16, DType::i16, DType::i32, DType::i64, DType::f32, DType::f64});
  require_between("label", label, 0, 0x1p53);
  check.table("out", out, {labels.count, BoxColumn::count});

  RowTest test = nullptr;
  visit_among<u8, u16, i16, i32, i64, float, double>(labels.dtype, [&]<class T>() {
    if (can_hold<T>(label)) test = test_row<T>;
  });
  const Orientation turn = Orientation::by_memory(labels);
  for_each_image(labels, 0.05, [&](Index i) {
    const Box box = test ? box_of(turn(labels.image(i)), label, test) : Box{{}, {}};
    const Extent start = turn(box.start), stop = turn(box.stop);
    std::ranges::copy(
        std::array{start.z, start.y, start.x, stop.z, stop.y, stop.x, box.pixels, box.ones},
        &out[i * BoxColumn::count]);
  });
}

}  // namespace lk::LK_ISA
