// One level of the Haar transform. Bands are half the image's size, rounded up, and are float64
// for a float64 image, else float32. `details` has 3 or 7 channels: channel b - 1 is the band
// that is a difference along x if bit 0 of b is set, along y if bit 1 is, and along z if bit 2 is.
#pragma once

#include "lesionkit/view.hpp"

namespace lk {

LK_API void haar_split(const ConstView& image, const View& approximation,
                       const ChannelView& details);
LK_API void haar_merge(const ConstView& approximation, const ConstChannelView& details,
                       const View& out);

}  // namespace lk
