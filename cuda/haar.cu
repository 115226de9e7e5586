// One thread for each block of pixels. Every byte is read once and written once.
#include "common/pixels.cuh"
#include "shared/haar.hpp"

namespace lk::cuda {
namespace {

template <int Dims>
__device__ __forceinline__ Extent pixel_of(Extent coefficient, int corner) {
  return {Dims == 3 ? 2 * coefficient.z + corner / 4 : 0, 2 * coefficient.y + corner / 2 % 2,
          2 * coefficient.x + corner % 2};
}

template <class T, class Byte>
__device__ __forceinline__ ConstLike<T, Byte>& coefficient(const BasicView<Byte>& approximation,
                                                           const BasicView<Byte>& details,
                                                           Index image, int band, Extent at) {
  return (band == 0 ? approximation.image(image) : details.image(image).channel(band - 1))
      .template at<T>(at.z, at.y, at.x);
}

template <class T, int Dims>
void split(const Context& context, ConstView image, View approximation, View details) {
  for_each_pixel(context, approximation, [=] __device__(Index i, Extent at) {
    T block[1 << Dims];
    with_type(image.dtype, [&](auto type) {
#pragma unroll
      for (int corner = 0; corner < 1 << Dims; ++corner) {
        const Extent p = pixel_of<Dims>(at, corner), n = image.shape;
        block[corner] = static_cast<T>(image.image(i).template at<decltype(type)>(
            lesser(p.z, n.z - 1), lesser(p.y, n.y - 1), lesser(p.x, n.x - 1)));
      }
    });
    haar_butterflies<Dims, T>(block);
#pragma unroll
    for (int band = 0; band < 1 << Dims; ++band)
      coefficient<T>(approximation, details, i, band, at) = block[band];
  });
}

template <class T, int Dims>
void merge(const Context& context, ConstView approximation, ConstView details, View out) {
  for_each_pixel(context, approximation, [=] __device__(Index i, Extent at) {
    T block[1 << Dims];
#pragma unroll
    for (int band = 0; band < 1 << Dims; ++band)
      block[band] = coefficient<T>(approximation, details, i, band, at);
    haar_butterflies<Dims, T>(block);
#pragma unroll
    for (int corner = 0; corner < 1 << Dims; ++corner) {
      const Extent p = pixel_of<Dims>(at, corner);
      if (p.z < out.shape.z && p.y < out.shape.y && p.x < out.shape.x)
        out.image(i).template at<T>(p.z, p.y, p.x) = block[corner];
    }
  });
}

}  // namespace

void haar_split(const Context& context, const ConstView& image, const View& approximation,
                const ChannelView& details) {
  visit_real(approximation.dtype, [&]<class T>() {
    (image.ndim == 2 ? split<T, 2> : split<T, 3>)(context, image, approximation, details);
  });
}

void haar_merge(const Context& context, const ConstView& approximation,
                const ConstChannelView& details, const View& out) {
  visit_real(approximation.dtype, [&]<class T>() {
    (out.ndim == 2 ? merge<T, 2> : merge<T, 3>)(context, approximation, details, out);
  });
}

}  // namespace lk::cuda
