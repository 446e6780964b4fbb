#pragma once

#include <span>
#include <vector>

#include <zes/shim.h>

#include "zes-top/model/sample.hpp"

namespace zes::top {

// What each process of `after` did since `before`. Both are sorted by pid.
std::vector<ProcessSample> processes_between(std::span<const zes_shim_process_t> before,
                                             std::span<const zes_shim_process_t> after);

// The sum of the shares that are known. With no process, it is 0 for each class of `engines`.
ClassShares sum_by_class(std::span<const ProcessSample> processes,
                         std::span<const EngineId> engines);

}  // namespace zes::top
