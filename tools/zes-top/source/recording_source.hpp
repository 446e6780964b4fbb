#pragma once

#include <memory>
#include <optional>

#include "snapshot/recording.hpp"
#include "zes-top/source/device_choice.hpp"
#include "zes-top/source/source.hpp"

namespace zes::top {

using WallTime = Recording::WallTime;

// The snapshots of a recording. It holds few at a time, however long that is.
class RecordingSource final : public Source {
 public:
  // A `file` of "-" is stdin.
  static Result<std::unique_ptr<RecordingSource>> open(const std::string& file,
                                                       const std::optional<DeviceChoice>& device,
                                                       const std::optional<std::string>& owners);

  RecordingSource(Recording file, std::optional<DeviceChoice> wanted, OwnerMap owners)
      : Source{std::move(owners)}, file_{std::move(file)}, wanted_{wanted} {}

  // The interval that the latest snapshot was meant to have.
  std::chrono::milliseconds interval() const { return interval_; }

  const Recording& file() const { return file_; }

  // Goes to about `lead` intervals before the last one that ends by `time`.
  Result<> seek(WallTime time, int lead);

  // What to tell the user, if lines were passed over.
  std::optional<Error> damage() const;

  // For a recording that ended before it gave an interval.
  Error too_short() const;

 private:
  Result<std::optional<Snapshot>> read() override;
  bool keep_wanted_card(Snapshot& snapshot);

  Recording file_;
  std::optional<DeviceChoice> wanted_;
  std::optional<PciAddress> chosen_;
  std::chrono::milliseconds interval_{};
  bool has_sought_ = false;
};

}  // namespace zes::top
