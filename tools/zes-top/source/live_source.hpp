#pragma once

#include <chrono>
#include <map>
#include <memory>

#include "snapshot/codec.hpp"
#include "zes-top/source/device_choice.hpp"
#include "zes-top/source/device_reader.hpp"
#include "zes-top/source/library.hpp"
#include "zes-top/source/source.hpp"

namespace zes::top {

struct LiveSettings {
  // Without one, devices that appear later join in. One that goes stays, as lost.
  std::optional<DeviceChoice> device;
  std::chrono::milliseconds interval{};  // that snapshots announce
  Extras extras;
  bool unattended = false;  // a missing device gets no remedy, which is for someone at a terminal
};

// Snapshots of what Sysman says now. While there is no device, they say why.
class LiveSource final : public Source {
 public:
  // Reads --owners, and loads the driver with --backend.
  static Result<std::unique_ptr<LiveSource>> open(const std::optional<std::string>& backend,
                                                  const std::optional<std::string>& owners,
                                                  IdleCards idle, const LiveSettings& settings);

  explicit LiveSource(const Sysman& sysman, const LiveSettings& settings = {},
                      OwnerMap owners = {});

  // Begins the first interval. Fails if there is no such device, or none with engine data or
  // processes.
  Result<> start();

  // As `start`, but it is no failure if a relay or a replay has sent nothing yet.
  Result<> start_even_if_silent();

  // In place of `start`: the devices with their functions alone. It opens no counter.
  Result<Sample> list();

  // For a view that shows one card's functions at a time.
  void set_card_in_view(PciAddress card) { card_in_view_ = card; }

 private:
  Result<std::optional<Snapshot>> read() override;
  static std::string host_name();
  Snapshot blank_snapshot() const;
  Result<> choose();
  void discover();
  std::vector<CardState> read_cards();

  Sysman sysman_;
  LiveSettings settings_;
  std::string stream_ = new_stream_id();
  std::string host_ = host_name();
  std::optional<Time> begun_;
  std::map<PciAddress, DeviceReader> readers_;
  std::optional<PciAddress> card_in_view_;  // none: all
  bool has_chosen_ = false;
  Time discovery_due_;
  std::size_t functions_ = 0;  // of all cards, in the latest snapshot
};

}  // namespace zes::top
