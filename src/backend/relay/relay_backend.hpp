#pragma once

#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "backend/relay/ports.hpp"

namespace zes::relay {

// relay:PATH. With no path, all of this guest's ports, and never the service's file.
Result<std::unique_ptr<Backend>> open_backend(const BackendSettings& settings);

// The cards of the file, socket or port at `path`.
std::unique_ptr<Backend> make_backend(const std::string& path);

// The cards of this guest's ports, through its service if that runs, and those of `local` that are
// not the VF of a port.
std::unique_ptr<Backend> make_guest_backend(const sysfs::Dir& root, std::shared_ptr<Backend> local);

}  // namespace zes::relay
