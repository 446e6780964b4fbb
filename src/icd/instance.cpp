#include "icd/instance.hpp"

#include "backend/choice.hpp"
#include "support/log.hpp"
#include "support/setting.hpp"

namespace zes::icd {
namespace {

Driver* make_driver() {
  // A wrong log level is no reason to go without numbers.
  if (auto set = log::set_level(setting("ZES_SHIM_LOG")); !set) log::error(describe(set.error()));

  auto backend = open_chosen_backend();
  if (backend) return new Driver{std::move(*backend)};
  log::error(describe(backend.error()));
  return nullptr;
}

}  // namespace

Driver* instance() {
  static auto* const driver = make_driver();
  return driver;
}

}  // namespace zes::icd
