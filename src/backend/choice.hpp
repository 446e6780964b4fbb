#pragma once

#include <memory>

#include "backend/backend.hpp"
#include "backend/sysfs/host.hpp"

namespace zes {

// Opens the backend that ZES_SHIM_BACKEND names, with the other settings of the environment.
Result<std::unique_ptr<Backend>> open_chosen_backend();

// The default: the kernel's cards. A guest takes its VFs from its ports, and a process without perf
// rights takes all from the host's service.
Result<std::unique_ptr<Backend>> open_auto_backend(const BackendSettings& settings);

// The same, with `syscalls` in the place of the kernel's.
Result<std::unique_ptr<Backend>> open_auto_backend_with(
    const BackendSettings& settings, const std::shared_ptr<sysfs::Syscalls>& syscalls);

}  // namespace zes
