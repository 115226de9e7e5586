#include "runtime/isa.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace lk {
namespace {

std::atomic<int> chosen_level{-1};

}  // namespace

std::vector<std::string> available_isas() {
  std::vector<std::string> names{"baseline"};
#if LK_AVX2
#define LK_HAS(feature) __builtin_cpu_supports(feature)
  if (!(LK_HAS("avx2") && LK_HAS("fma") && LK_HAS("bmi") && LK_HAS("bmi2"))) return names;
  names.emplace_back("avx2");
#endif
#if LK_AVX512
  if (LK_HAS("avx512f") && LK_HAS("avx512cd") && LK_HAS("avx512dq") && LK_HAS("avx512bw") &&
      LK_HAS("avx512vl") && LK_HAS("avx512ifma") && LK_HAS("avx512vbmi") && LK_HAS("avx512vbmi2") &&
      LK_HAS("avx512vnni") && LK_HAS("avx512vpopcntdq"))
    names.emplace_back("avx512");
#endif
  return names;
}

void set_isa(const std::string& name) {
  const auto names = available_isas();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    std::string choices;
    for (const auto& choice : names) choices += (choices.empty() ? "" : ", ") + choice;
    throw std::invalid_argument("the instruction set '" + name +
                                "' is not available here; set LESIONKIT_ISA to one of " + choices);
  }
  chosen_level = static_cast<int>(found - names.begin());
}

int isa_level() {
  if (chosen_level < 0) {
    const char* forced = std::getenv("LESIONKIT_ISA");
    set_isa(forced && *forced ? forced : available_isas().back());
  }
  return chosen_level;
}

std::string isa() { return available_isas()[isa_level()]; }

}  // namespace lk
