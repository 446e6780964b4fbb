#pragma once

#include <string_view>

namespace zes::mock {

// The function of zes/mock_workload.h for device messages that has this name, or null.
void* message_function_named(std::string_view name);

}  // namespace zes::mock
