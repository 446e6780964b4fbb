#pragma once

#include <memory>

#include "backend/backend.hpp"
#include "backend/sysfs/host.hpp"

namespace zes::sysfs {

// The GPUs of the running kernel, or of the tree under `settings.root`.
Result<std::unique_ptr<Backend>> open_backend(const BackendSettings& settings);

// The same, with `syscalls` in the place of the kernel's.
Result<std::unique_ptr<Backend>> open_backend_with(const BackendSettings& settings,
                                                   std::shared_ptr<Syscalls> syscalls);

}  // namespace zes::sysfs
