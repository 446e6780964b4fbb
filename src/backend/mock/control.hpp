#pragma once

#include <memory>
#include <string_view>

#include "backend/mock/machine.hpp"

namespace zes::mock {

// The function of zes/mock.h with this name, or null. Those functions take no handle, so from now
// on all of them steer `machine`.
void* find_control_function(std::string_view name, const std::shared_ptr<const Machine>& machine);

}  // namespace zes::mock
