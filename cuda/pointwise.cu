// Kernels in which each output depends on one pixel.
#include "common/pixels.cuh"

namespace lk::cuda {

void to_gray(const Context& context, const ConstChannelView& image, const View& out) {
  for_each_pixel(context, image, [=] __device__(Index i, Extent at) {
    with_type(image.dtype, [&](auto type) {
      using T = decltype(type);
      const auto channel = [&](Index c) {
        return image.image(i).channel(c).template at<T>(at.z, at.y, at.x);
      };
      out.image(i).template at<T>(at.z, at.y, at.x) = luma(channel(0), channel(1), channel(2));
    });
  });
}

void threshold(const Context& context, const ConstView& image, const ConstView& mask,
               Table<const double> thresholds, const View& out) {
  for_each_pixel(context, image, [=] __device__(Index i, Extent at) {
    const double value = read<double>(image.image(i), at);
    out.image(i).at<u8>(at.z, at.y, at.x) =
        is_finite(value) && value > thresholds[i] && is_inside(mask.image(i), at);
  });
}

}  // namespace lk::cuda
