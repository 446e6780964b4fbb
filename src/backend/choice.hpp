#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace zes {

// Opens the backend that ZES_SHIM_BACKEND names, with the other settings of the environment.
Result<std::unique_ptr<Backend>> open_chosen_backend();

// The default: the kernel's cards. A guest that has ports takes their VFs from
// zes-shim-guest.service, or else from the ports themselves.
Result<std::unique_ptr<Backend>> open_auto_backend(const BackendSettings& settings);

}  // namespace zes
