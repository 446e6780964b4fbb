#pragma once

#include <string_view>

namespace zes::mock {

// The function of zes/mock_workload.h for time slices, streams or jobs with this name, or null.
void* job_function_named(std::string_view name);

}  // namespace zes::mock
