// The parsers of single words.

#include <algorithm>

#include "backend/sysfs/perf/pmu.hpp"
#include "fuzzer.hpp"
#include "support/engine_id.hpp"
#include "support/pci_address.hpp"
#include "support/text.hpp"

void zes::test::fuzz(std::string_view input) {
  if (const auto address = PciAddress::parse(input)) {
    require(PciAddress::parse(address->str()) == address, "an address survives printing");
  }
  if (auto engine = EngineId::parse(input)) {
    engine->tile = 0;
    require(EngineId::parse(engine->name()) == engine, "an engine's name survives printing");
  }
  if (const auto field = sysfs::PmuField::parse(input)) {
    sysfs::PerfEvent event;
    require(field->set(event, 1), "a field has at least one bit");
  }

  const auto clean = printable(input);
  require(std::ranges::none_of(clean, [](unsigned char byte) { return byte < ' '; }),
          "no control character is printable");
  const auto half = utf8_prefix(clean, clean.size() / 2);
  require(printable(half) == half, "a prefix of printable text is printable");
}
