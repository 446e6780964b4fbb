#include "backend/sysfs/sysfs_backend.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backend/sysfs/discovery.hpp"
#include "backend/sysfs/sleep/sleepy_card.hpp"
#include "support/log.hpp"

namespace zes::sysfs {
namespace {

class SysfsBackend final : public Backend {
 public:
  SysfsBackend(Host host, bool let_sleep) : host_{std::move(host)}, let_sleep_{let_sleep} {}

  std::string_view name() const override { return "sysfs"; }

  Result<Scan> scan() override {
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

 private:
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
