#include "backend/sysfs/proc/drm_clients.hpp"

#include "fuzzer.hpp"

void zes::test::fuzz(std::string_view input) {
  for (const bool integrated : {false, true}) {
    const auto client = sysfs::parse_fdinfo(input, integrated);
    if (!client) continue;
    for (const auto& counter : client->usage.classes) {
      require(!counter || counter->capacity > 0, "a class has at least one engine");
    }
  }
}
