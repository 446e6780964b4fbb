#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace zes::mock {

// Simulated GPUs. `settings.argument` names a preset or a scenario file; empty is the default
// preset.
Result<std::unique_ptr<Backend>> open_backend(const BackendSettings& settings);

}  // namespace zes::mock
