#pragma once

#include <filesystem>

#include "support/error.hpp"

namespace zes::top {

// Whether zes-top has rights that its user lacks, by setuid, setgid or file capabilities.
bool is_privileged();

// Gives those rights up for good.
Result<> drop_privileges();

// Whether nobody but root can change what `path` leads to.
bool only_root_controls(const std::filesystem::path& path);

}  // namespace zes::top
