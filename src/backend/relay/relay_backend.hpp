#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace zes::relay {

// relay:PATH. With no path, all of this guest's ports, and never the service's file.
Result<std::unique_ptr<Backend>> open_backend(const BackendSettings& settings);

// The sysfs backend; in a guest with ports, joined by the relay, which speaks for their VFs.
Result<std::unique_ptr<Backend>> open_auto_backend(const BackendSettings& settings);

}  // namespace zes::relay
