#pragma once

#include <string>
#include <string_view>

#include "backend/sysfs/dir.hpp"

// A file that is missing or unreadable reads as empty, since its process may end at any moment.
// The only error is a lack of descriptors.
namespace zes::sysfs {

// At most `max_bytes` of a file in the /proc folder of a process.
Result<std::string> read_process_file(const Dir& process, std::string_view name,
                                      std::size_t max_bytes);

// The start of /etc/hostname as the process sees it. Its files are not trusted: no link is
// followed, and nothing but a regular file is opened.
Result<std::string> read_hostname_inside(const Dir& process);

}  // namespace zes::sysfs
