#include "backend/sysfs/sysfs_backend.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/sensors/card_sensors.hpp"
#include "backend/sysfs/sleep/sleepy_card.hpp"
#include "backend/sysfs/sysfs_card.hpp"
#include "support/log.hpp"

namespace zes::sysfs {
namespace {

// The Intel GPUs that are bound to a driver we know, without their VFs.
std::vector<PciFunction> select_gpus(std::span<const PciFunction> functions) {
  std::vector<PciFunction> gpus;
  for (const auto& function : functions) {
    // These drivers bind to nothing but Intel GPUs. Going by their name costs one system call for
    // each of a server's hundreds of functions, and no damaged file can hide a card.
    if (find_driver_kind(function.driver()) == nullptr || function.has_parent_function()) continue;
    // A VF that is being disabled loses its physfn link before its driver (drivers/pci/iov.c).
    // It would come right after its PF.
    if (gpus.empty() || !gpus.back().reserves(function.address())) {
      gpus.push_back(function);
    }
  }
  return gpus;
}

// Why `select_gpus` found none.
Result<Error> explain_absence(std::span<const PciFunction> functions) {
  std::vector<Error> findings;
  for (const auto& function : functions) {
    const auto gpu = is_intel_gpu(function);
    if (!gpu) return fail(gpu.error());
    if (*gpu && !function.has_parent_function()) findings.push_back(explain_driver(function));
  }
  if (findings.empty()) {
    return Error{Cause::unavailable, "there is no Intel GPU on the PCI bus",
                 "check that lspci lists one; a virtual machine needs one passed in"};
  }
  auto absence = findings.front();
  for (const auto& other : std::span{findings}.subspan(1)) {
    absence.reason += ", and " + other.reason;
  }
  return absence;
}

// Null if the driver has gone since `select_gpus`.
Result<std::shared_ptr<SysfsCard>> make_card(const Host& host, const PciFunction& function) {
  const auto* known = find_driver_kind(function.driver());
  if (known == nullptr) return nullptr;
  auto driver = known->make(host, function);

  const auto device_id = unless_unreadable(function.dir().read_number<std::uint16_t>("device"), 0);
  if (!device_id) return fail(device_id.error());
  const auto revision = unless_unreadable(function.dir().read_number<std::uint8_t>("revision"), 0);
  if (!revision) return fail(revision.error());
  const auto link = function.link();
  if (!link) return fail(link.error());
  const auto tiles = unless_unreadable(driver->tiles(), 1);
  if (!tiles) return fail(tiles.error());

  CardInfo info{.address = function.address(),
                .vendor_id = intel_vendor_id,
                .device_id = *device_id,
                .revision = *revision,
                .driver = std::string{known->name},
                .integrated = is_integrated(function, *device_id),
                .tiles = *tiles,
                .link = *link};
  auto sensors = make_sensors(host, function, info, driver->sensor_layout(info));
  const auto identities = std::make_shared<Identities>(host.root);
  return std::make_shared<SysfsCard>(std::move(info), function, host.uevents, std::move(driver),
                                     DrmClients{host.processes, function, identities},
                                     Owners{host, function, identities}, std::move(sensors));
}

// A scan never reads sriov_numvfs, which blocks, and fails only for a lack of descriptors.
class SysfsBackend final : public Backend {
 public:
  SysfsBackend(Host host, bool let_sleep) : host_{std::move(host)}, let_sleep_{let_sleep} {}

  std::string_view name() const override { return "sysfs"; }

  Result<Scan> scan() override {
    const auto now = Clock::now();
    host_.uevents->listen(now);
    const auto epoch = host_.uevents->epoch(now);
    if (!is_same_epoch(epoch, std::exchange(looked_in_, epoch)) || !latest_) latest_ = look();
    return latest_;
  }

 private:
  Result<Scan> look() {
    const auto functions = PciFunction::list(host_.root);
    if (!functions) return without_pci_bus(functions.error());

    Scan found;
    for (const auto& gpu : select_gpus(*functions)) {
      auto card = card_for(gpu);
      if (!card) return fail(card.error());
      if (*card) found.cards.push_back(std::move(*card));
    }
    if (!found.cards.empty()) return found;
    return explain_absence(*functions).map([](Error why) {
      return Scan{.absence = std::move(why)};
    });
  }

  Result<Scan> without_pci_bus(Error error) const {
    if (error.cause == Cause::exhausted) return fail(std::move(error));
    if (error.cause != Cause::permission && !host_.root.has("sys")) {
      error = {Cause::unavailable, fmt::format("{} has no sys/", printable(host_.root.path())),
               "point ZES_SHIM_ROOT at a folder that holds sys/ and dev/, or mount sysfs"};
    } else {
      error.reason = "cannot list the PCI devices: " + error.reason;
      error.remedy = "check that sysfs is mounted and readable, and that there is a PCI bus";
    }
    return Scan{.absence = std::move(error)};
  }

  Result<std::shared_ptr<Card>> card_for(const PciFunction& gpu) {
    const auto known = std::ranges::find_if(seen_, [&](const Seen& seen) {
      return seen.card->info().address == gpu.address() && seen.card->is_present();
    });
    if (known != seen_.end()) return known->offered;

    auto card = make_card(host_, gpu);
    if (!card || !*card) return card;
    log::debug(fmt::format("{}: found an Intel GPU", gpu.address().str()));
    seen_.push_back({*card, let_sleep_ ? sleepy(*card, gpu) : *card});
    return seen_.back().offered;
  }

  std::shared_ptr<Card> sleepy(const std::shared_ptr<SysfsCard>& card,
                               const PciFunction& gpu) const {
    return make_sleepy_card({.card = card,
                             .close_counters = [card] { card->close_counters(); },
                             .power = gpu.dir() / "power",
                             .proc = host_.root / "proc"});
  }

  struct Seen {
    std::shared_ptr<SysfsCard> card;
    std::shared_ptr<Card> offered;
  };

  Host host_;
  bool let_sleep_;
  PciEpoch looked_in_;
  Result<Scan> latest_;
  std::vector<Seen> seen_;  // also those that are gone, for their return
};

}  // namespace

Result<std::unique_ptr<Backend>> open_backend(const BackendSettings& settings) {
  return open_backend_with(settings, libc_syscalls());
}

Result<std::unique_ptr<Backend>> open_backend_with(const BackendSettings& settings,
                                                   std::shared_ptr<Syscalls> syscalls) {
  if (!settings.argument.empty()) {
    return fail(Cause::invalid,
                fmt::format("the sysfs backend takes no argument, but got '{}'",
                            printable(settings.argument)),
                "name another root with ZES_SHIM_ROOT");
  }
  return std::make_unique<SysfsBackend>(Host{Dir::root(settings.root), std::move(syscalls)},
                                        settings.let_sleep);
}

}  // namespace zes::sysfs
