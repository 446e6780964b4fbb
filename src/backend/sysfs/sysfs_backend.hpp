#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace zes::sysfs {

// The GPUs of the running kernel, or of the tree under `settings.root`.
Result<std::unique_ptr<Backend>> open_backend(const BackendSettings& settings);

}  // namespace zes::sysfs
