#pragma once

#include <filesystem>
#include <functional>

#include "support/error.hpp"
#include "support/unique_fd.hpp"

namespace zes::top {

// Whether zes-top has rights that its user lacks, by setuid, setgid or file capabilities.
bool is_privileged();

// Gives those rights up for good.
Result<> drop_privileges();

// Gives up, for good, the capabilities that only measuring needs. Call it before any thread starts.
Result<> drop_measuring_rights();

// Opens a path that the user named, with none of those rights. It is close-on-exec.
Result<UniqueFd> open_as_user(const std::filesystem::path& path, int flags);

// Does `work` with the ids of the user and no capabilities, for a path that the user named.
Result<> with_user_rights(const std::function<Result<>()>& work);

// Whether nobody but root can change what `path` leads to, through any link on the way.
bool only_root_controls(const std::filesystem::path& path);

}  // namespace zes::top
