#pragma once

#include <filesystem>

#include "support/unique_fd.hpp"

// Outside a unit, these do nothing.
namespace zes::top {

// The listening socket that systemd holds at `path` for this process, non-blocking; or none.
UniqueFd take_systemd_socket(const std::filesystem::path& path);

void tell_systemd_ready();

}  // namespace zes::top
