#pragma once

#include <string>

#include "backend/sysfs/dir.hpp"

namespace zes::top::doctor {

// Commands for this distribution. One is empty where no package is known to help.
struct Upgrades {
  std::string kernel;
  std::string firmware;
  std::string loader;
};

Upgrades find_upgrades(const sysfs::Dir& root);

}  // namespace zes::top::doctor
