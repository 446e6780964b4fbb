#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "backend/backend.hpp"
#include "backend/sysfs/kernel_driver.hpp"
#include "backend/sysfs/owners/owners.hpp"
#include "backend/sysfs/pci_function.hpp"
#include "backend/sysfs/proc/drm_clients.hpp"

namespace zes::sysfs {

// A card under any kernel driver. It watches the binding and the VFs, and keeps the epoch.
class SysfsCard final : public Card {
 public:
  SysfsCard(CardInfo info, PciFunction pci, std::shared_ptr<PciUevents> uevents,
            std::unique_ptr<KernelDriver> driver, DrmClients clients, Owners owners,
            Sensors sensors)
      : info_{std::move(info)},
        pci_{std::move(pci)},
        uevents_{std::move(uevents)},
        driver_{std::move(driver)},
        clients_{std::move(clients)},
        owners_{std::move(owners)},
        sensors_{std::move(sensors)} {}

  // Whether this card is what is at its address now. Any thread may ask.
  bool is_present() const;

  // The next read opens them again, in a new epoch.
  void close_counters() { start_epoch(); }

  const CardInfo& info() const override { return info_; }
  [[gnu::hot]] std::uint64_t changes() const override {
    return changes_.load(std::memory_order_relaxed);
  }
  Result<std::vector<EngineId>> engines() override;
  Result<std::uint32_t> check_binding() override;
  bool binding_stands() override;
  Result<> check_vf_counters() override;
  Result<> read(RawCounters& out) override;
  Result<> read_entitled(RawCounters& out) override;
  bool is_unwritten(std::size_t engine, std::uint32_t function) override {
    return driver_->is_unwritten(engine, function);
  }
  Result<std::vector<RawClient>> clients() override;
  Sensors* sensors() override { return &sensors_; }
  std::string_view source(Quantity quantity) override;
  Result<FunctionInfo> function_info(std::uint32_t function) override;
  Result<std::optional<Owner>> owner(std::uint32_t function) override;
  Result<std::vector<Holder>> holders(std::uint32_t function) override;
  Result<MemoryUse> memory_use(std::uint32_t function) override;
  Schedule schedule(std::uint32_t function) override { return driver_->schedule(function); }

 private:
  // Counters that were opened under one binding mean nothing under another.
  struct Binding {
    std::optional<std::uint64_t> driver_inode;  // none: unbound
    std::uint32_t vfs = 0;
    std::optional<std::uint64_t> vf_generation;

    bool operator==(const Binding&) const = default;
  };

  Binding current_binding() const;
  void start_epoch();
  Error unbound() const;
  Error unless_unbound(Error error);

  const CardInfo info_;
  const PciFunction pci_;
  KeptFiles pci_files_{pci_.dir()};
  const std::shared_ptr<PciUevents> uevents_;
  const std::unique_ptr<KernelDriver> driver_;
  DrmClients clients_;
  Owners owners_;
  Sensors sensors_;
  Binding binding_;
  PciEpoch checked_in_;  // of `binding_`
  std::uint64_t epoch_ = 0;
  std::uint64_t entitled_epoch_ = 0;
  std::atomic<std::uint64_t> changes_ = 0;
};

}  // namespace zes::sysfs
