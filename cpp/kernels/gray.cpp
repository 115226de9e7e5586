#include "lesionkit/filters.hpp"
#include "loops/scan.hpp"
#include "runtime/checks.hpp"

namespace lk::LK_ISA {
namespace {

/// Splits three vectors of interleaved values into their channels. Each lane position holds every
/// channel once, so two blends gather a channel and one permutation puts it in order.
template <class T>
LK_INLINE std::array<Vec<T>, 3> load_channels(const T* pixels) {
  constexpr int n = lanes<T>;
  using Lane = xsimd::as_unsigned_integer_t<T>;
  const Vec<T> parts[] = {opaque(load(pixels)), opaque(load(pixels + n)),
                          opaque(load(pixels + 2 * n))};
  std::array<Vec<T>, 3> channels;
  unrolled<3>([&](auto c) LK_LAMBDA {
    [&]<int... I>(std::integer_sequence<int, I...>) LK_LAMBDA {
      constexpr int channel = decltype(c)::value;
      using Arch = xsimd::default_arch;
      const Vec<T> rest = xsimd::select(
          xsimd::batch_bool_constant<T, Arch, (n + I) % 3 == channel...>{}, parts[1], parts[2]);
      const Vec<T> gathered =
          xsimd::select(xsimd::batch_bool_constant<T, Arch, I % 3 == channel...>{}, parts[0], rest);
      channels[c] =
          xsimd::swizzle(gathered, xsimd::batch_constant<Lane, Arch, (3 * I + channel) % n...>{});
    }(std::make_integer_sequence<int, n>{});
  });
  return channels;
}

template <class T>
void convert_run(const ConstRun& red, Index channel_stride, T* __restrict gray) {
  const T* const pixels = reinterpret_cast<const T*>(red.data);
  const Index step = red.stride / Index{sizeof(T)}, apart = channel_stride / Index{sizeof(T)};
  const Index n = red.size;
  // Constant steps let the compiler vectorise the usual layouts.
  const auto convert = [&](auto by, auto gap) LK_LAMBDA {
    Index x = 0;
#if defined(__AVX2__)
    if constexpr (std::is_same_v<T, u8> && !std::is_integral_v<decltype(by)> &&
                  !std::is_integral_v<decltype(gap)>) {
      constexpr Index overread = 6;  // pixels
      const auto quarter = [&](Index i) LK_LAMBDA {
        const Vec<i32> sums = luma_thousandths<by>(pixels + (x + i * lanes<i32>)*by);
        return xsimd::to_int(
            xsimd::fma(xsimd::to_float(sums), Vec<float>(0.001f), Vec<float>(0.5005f)));
      };
      for (; x + lanes<u8> + overread <= n; x += lanes<u8>)
        store(gray + x, narrowed_to_bytes(quarter(0), quarter(1), quarter(2), quarter(3)));
      for (; x + lanes<i32> + overread <= n; x += lanes<i32>) store_narrowed(gray + x, quarter(0));
    }
#endif
    if constexpr (std::is_floating_point_v<T> && !std::is_integral_v<decltype(gap)>) {
      for (; by == 3 && x + lanes<T> <= n; x += lanes<T>) {
        const auto [r, g, b] = load_channels(pixels + 3 * x);
        store(gray + x, T(0.299) * r + T(0.587) * g + T(0.114) * b);
      }
    }
    for (; x < n; ++x)
      gray[x] = luma(pixels[x * by], pixels[x * by + gap], pixels[x * by + 2 * gap]);
  };
  constexpr std::integral_constant<int, 1> one;
  if (step == 1) convert(one, apart);
  else if (apart != 1 || !with_constant<3, 4>(step, [&](auto by) { convert(by, one); }))
    convert(step, apart);
}

}  // namespace

void to_gray(const ConstChannelView& image, const View& out) {
  Checks check("image", image, pixel_dtypes, image.channels);
  require(image.channels >= 3, "image", "needs 3 channels or more");
  check.output("out", out, image.dtype);

  visit_pixel(image.dtype, [&]<class T>() {
    for_each_image(image, 0.5, [&](Index i) {
      Scan(0.5, image.image(i), out.image(i))
          .for_each([&](int, const ConstRun& red, const Run& result) {
            result.produce<T>([&](T* gray) { convert_run(red, image.channel_stride, gray); });
          });
    });
  });
}

}  // namespace lk::LK_ISA
