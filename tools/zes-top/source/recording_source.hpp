#pragma once

#include <memory>
#include <optional>

#include "zes-top/source/device_choice.hpp"
#include "zes-top/source/source.hpp"
#include "zes-top/source/tape.hpp"

namespace zes::top {

// The warning for `count` damaged lines; 0 if their number is not known.
Error passed_over(const std::string& name, std::uint64_t count, const std::string& damage);

// Follows the card that -d names through snapshots.
class CardFilter {
 public:
  explicit CardFilter(std::optional<DeviceChoice> wanted) : wanted_{wanted} {}

  // Tells whether that card has been seen by now.
  bool look_at(const Snapshot& snapshot);

  bool admits(const PciAddress& address) const { return !wanted_ || chosen_ == address; }

  // At the end of the input called `name`.
  Result<> check_seen(const std::string& name) const;

 private:
  std::optional<DeviceChoice> wanted_;
  std::optional<PciAddress> chosen_;
};

// The snapshots of a recording or a history. It holds few at a time, however long that is.
class RecordingSource final : public Source {
 public:
  // A `file` of "-" is stdin.
  static Result<std::unique_ptr<RecordingSource>> open(const std::string& file,
                                                       const std::optional<DeviceChoice>& device,
                                                       const std::optional<std::string>& owners,
                                                       Window window = {});

  RecordingSource(Tape file, std::optional<DeviceChoice> wanted, OwnerMap owners)
      : Source{std::move(owners)}, file_{std::move(file)}, filter_{wanted} {}

  // The interval that the latest snapshot was meant to have.
  std::chrono::milliseconds interval() const { return interval_; }

  Tape& file() { return file_; }

  // Goes to about `lead` intervals before the last one that ends by `time`, a position of the tape.
  Result<> seek(WallTime time, int lead);

  // What to tell the user, if lines were passed over.
  std::optional<Error> damage() const;

  // For a recording that ended before it gave an interval.
  Error too_short() const;

 private:
  Result<std::optional<Snapshot>> read() override;

  Tape file_;
  CardFilter filter_;
  std::chrono::milliseconds interval_{};
  bool has_sought_ = false;
};

}  // namespace zes::top
