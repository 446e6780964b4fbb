// The input is a stream of lines. What decodes is read through the backend as a program would.
#include <map>

#include "backend/stream/stream_backend.hpp"
#include "device/driver.hpp"
#include "fuzzer.hpp"
#include "snapshot/codec.hpp"
#include "snapshot/lines.hpp"

namespace zes::test {
namespace {

using Shown = std::shared_ptr<const Snapshot>;
// The timestamp, then each engine's total.
using Counts = std::vector<std::uint64_t>;

class ShownFeed final : public stream::Feed {
 public:
  explicit ShownFeed(const Shown& shown) : shown_{shown} {}
  Result<Shown> current() override { return shown_; }

 private:
  const Shown& shown_;
};

void read_engines(Device& device, Counts& before) {
  const auto engines = device.engines();
  const auto reading = device.meter().read();
  if (!engines || !reading) return;
  Counts counts{reading->ledger->timestamp_us()};
  for (const auto& engine : (*engines)->physical()) {
    counts.push_back(engine.activity(*reading->ledger).activeTime);
  }
  require(counts[0] > 0, "N1: a timestamp is never 0");
  for (std::size_t index = 0; index < before.size(); ++index) {
    require(counts[index] >= before[index], "N5: no counter falls");
  }
  before = std::move(counts);
}

void read_the_rest(Device& device) {
  const auto vfs = device.binding().enabled_vfs().value_or(0);
  for (std::uint32_t number = 0; number <= vfs + 1; ++number) {
    const Function function{device.binding(), number};
    (void)function.info();
    (void)function.owner();
    (void)function.schedule();
    if (device.engines()) (void)device.entitlements().read(number, 0);
  }
  const auto read_each = [](auto sensors) {
    if (!sensors) return;
    for (auto& sensor : *sensors) (void)sensor.read();
  };
  for_each_kind([&](const auto& kind) { read_each(device.sensors().list(kind)); });
  (void)device.processes().read();
}

}  // namespace

void fuzz(std::string_view input) {
  Shown shown;
  Driver driver{stream::make_backend("fuzz", std::make_unique<ShownFeed>(shown))};
  std::map<Device*, Counts> devices;

  LineSplitter lines;
  lines.add(input);
  while (const auto line = lines.next()) {
    const auto text = line->value_or("");
    peek(text);
    auto snapshot = decode(text);
    if (!snapshot) continue;
    const auto written = encode(*snapshot);
    require(decode(written).map(encode) == written, "what is written reads back");

    shown = std::make_shared<Snapshot>(std::move(*snapshot));
    const auto listed = driver.devices();
    for (auto* device : *listed) devices.try_emplace(device);
    for (auto& [device, counts] : devices) {
      read_engines(*device, counts);
      read_the_rest(*device);
    }
  }
}

}  // namespace zes::test
