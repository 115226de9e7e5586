// Run-time choice among the builds of a kernel.
#pragma once

#include "lesionkit/runtime.hpp"

namespace lk {

/// The position of the active instruction set in `available_isas()`.
int isa_level();

}  // namespace lk
