#include "shared/gradient.hpp"

#include "kernels/edges/checks.hpp"
#include "loops/neighbourhood.hpp"

namespace lk::LK_ISA {

void gradient(const ConstView& image, const GradientOperator& op, const View& magnitude,
              const ChannelView& components) {
  Checks check = check_operator(image, op);
  check.output("magnitude", magnitude, real_dtype(image.dtype));
  check.output("components", components, real_dtype(image.dtype), {.channels = image.ndim});

  visit_operator(image, op, [&]<class T, int Dims, int Directions>() {
    const GradientWeights<T> weights(op, Dims);
    const Extent halo{Dims == 3 ? 1 : 0, 1, 1};
    for_each_tile(
        image, {.halo = halo, .cycles = 0.15 * sizeof(T) * Dims, .max_width = 1024},
        [&](const Tile& tile) {
          const RowReader<T> reader(image, tile, halo);
          const RowWriter<T> lengths(magnitude, tile), along_z(components.channel(0), tile),
              along_y(components.channel(Dims - 2), tile),
              along_x(components.channel(Dims - 1), tile);
          RecentRows<T> recent(tile, halo);
          for_each_row(tile, halo, [&](Index z, Index y) {
            reader.read(z, y, recent.push());
            if (!tile.holds_row(z -= halo.z, y -= 1)) return;
            const Stencil<Dims, T> stencil(recent);
            T *const length = lengths.open(z, y), *const dz = along_z.open(z, y);
            T *const dy = along_y.open(z, y), *const dx = along_x.open(z, y);
            for_each_step<lanes<T>>(tile.width(), [&, weights](Index x) LK_LAMBDA {
              const auto d = axis_differences<Dims, Directions, Vec<T>>(stencil.around(x));
              store(length + x, xsimd::sqrt(squared_magnitude<Dims, Directions>(
                                    d, weights, stencil.around(x))));
              if constexpr (Dims == 3) store(dz + x, d.z * weights.slope.z);
              store(dy + x, d.y * weights.slope.y);
              store(dx + x, d.x * weights.slope.x);
            });
            lengths.close(z, y);
            along_y.close(z, y);
            along_x.close(z, y);
            if constexpr (Dims == 3) along_z.close(z, y);
          });
        });
  });
}

}  // namespace lk::LK_ISA
