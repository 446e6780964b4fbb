#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "snapshot/snapshot.hpp"

namespace zes::top {

using OwnerNames = std::map<PciAddress, std::string>;

// The format is in docs/billing.md. `file` stands for the text in errors, which are `invalid`.
Result<OwnerNames> parse_owner_names(std::string_view text, std::string_view file);

// The file of --owners. It is only ever touched with the user's own rights.
class OwnerMap {
 public:
  // Without a file it names nobody.
  static Result<OwnerMap> open(const std::optional<std::string>& path);

  // Reads the file again if it has changed. While it is broken, the last good names stay.
  void refresh();

  // Why the file could not be read again.
  const std::optional<Error>& problem() const { return problem_; }

  std::optional<Owner> find(const std::optional<PciAddress>& address) const;

  // Its names win over those that were detected.
  void apply(Snapshot& snapshot) const;

 private:
  // Tells one state of a regular file from the next. All zero for anything else.
  using Stamp = std::array<std::int64_t, 5>;

  Result<> read(std::chrono::milliseconds patience);
  Stamp stamp() const;

  std::string path_;  // empty if there is nothing to read again, as with a pipe
  Stamp stamp_{};
  OwnerNames names_;
  std::optional<Error> problem_;
};

}  // namespace zes::top
