// The public kernels: each hands its call to the build for the active instruction set.
#include "kernel_list.hpp"
#include "lesionkit/lesionkit.hpp"
#include "runtime/isa.hpp"

namespace lk {

// A hidden function that is declared but not defined stops the link, not the first call.
#define LK_DECLARE(name, parameters, arguments) \
  __attribute__((visibility("hidden"))) void name parameters;

namespace baseline {
LK_KERNELS(LK_DECLARE)
}
namespace avx2 {
LK_KERNELS(LK_DECLARE)
}
namespace avx512 {
LK_KERNELS(LK_DECLARE)
}

#if LK_AVX512
#define LK_BUILDS(name) {baseline::name, avx2::name, avx512::name}
#elif LK_AVX2
#define LK_BUILDS(name) {baseline::name, avx2::name}
#else
#define LK_BUILDS(name) {baseline::name}
#endif

#define LK_DISPATCH(name, parameters, arguments)                           \
  void name parameters {                                                   \
    static constexpr decltype(&name) builds[] = LK_BUILDS(name);           \
    const auto build = builds[isa_level()];                                \
    try {                                                                  \
      build arguments;                                                     \
    } catch (const std::invalid_argument& error) {                         \
      throw std::invalid_argument(std::string(#name ": ") + error.what()); \
    }                                                                      \
  }

LK_KERNELS(LK_DISPATCH)

}  // namespace lk
