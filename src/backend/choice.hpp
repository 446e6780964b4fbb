#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace zes {

// Opens the backend that ZES_SHIM_BACKEND names, with the other settings of the environment.
Result<std::unique_ptr<Backend>> open_chosen_backend();

}  // namespace zes
