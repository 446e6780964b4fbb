#pragma once

#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "backend/relay/ports.hpp"

namespace zes::relay {

// relay:PATH. With no path, all of this guest's ports, and never the service's file.
Result<std::unique_ptr<Backend>> open_backend(const BackendSettings& settings);

// The cards of `feeds`, and those of `local` that are not the VF of a port. `local` may be null.
std::unique_ptr<Backend> make_guest_backend(std::vector<Port> ports, Feeds feeds,
                                            std::unique_ptr<Backend> local);

}  // namespace zes::relay
