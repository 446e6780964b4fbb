#include "zes-top/source/owner_map.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "support/small_file.hpp"
#include "support/text.hpp"
#include "support/toml_file.hpp"
#include "zes-top/os/privileges.hpp"

namespace zes::top {
namespace {

constexpr std::int64_t newest_map_version = 1;
constexpr std::size_t longest_name_bytes = 255;  // as for a detected owner

// TOML wants quotes around a key with a colon, which is easy to forget. No line moves.
std::string with_quoted_addresses(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::string quoted;
  while (!text.empty()) {
    auto line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    const auto equals = line.find('=');
    const auto key = trim(line.substr(0, equals));
    if (equals != std::string_view::npos && PciAddress::parse(key)) {
      quoted += fmt::format("\"{}\"", key);
      line.remove_prefix(equals);
    }
    quoted += line;
  }
  return quoted;
}

void add_owner(OwnerNames& names, const TomlValue& entry) {
  const auto address = PciAddress::parse(trim(entry.key()));
  if (!address) {
    entry.reject(fmt::format(R"({} is not a PCI address; a line is "03:00.1" = "name")",
                             in_quotes(entry.key())));
    return;
  }
  const auto name = printable(entry.string().value_or(""));
  if (trim(name).empty()) entry.reject(fmt::format("the name of {} is empty", address->str()));
  if (!names.emplace(*address, utf8_prefix(name, longest_name_bytes)).second) {
    entry.reject(fmt::format("{} is named twice", address->str()));
  }
}

}  // namespace

Result<OwnerNames> parse_owner_names(std::string_view text, std::string_view file) {
  const auto toml = TomlFile::parse(with_quoted_addresses(text), file);
  if (!toml) return fail(toml.error());
  const auto version = toml->root()["version"];
  if (version.integer(1, std::numeric_limits<std::int32_t>::max()) > newest_map_version) {
    version.reject(fmt::format("this zes-top reads up to version {}", newest_map_version));
  }
  OwnerNames names;
  for (const auto& entry : toml->root().entries()) {
    if (entry.key() != "version") add_owner(names, entry);
  }
  return toml->status().map([&] { return std::move(names); });
}

Result<OwnerMap> OwnerMap::open(const std::optional<std::string>& path) {
  OwnerMap map;
  if (!path) return map;
  map.path_ = *path;
  const auto done = with_user_rights([&] {
    map.stamp_ = map.stamp();
    return map.read(std::chrono::seconds{10});
  });
  if (!done) return fail(done.error());
  if (map.stamp_ == Stamp{}) map.path_.clear();
  return map;
}

void OwnerMap::refresh() {
  if (path_.empty()) return;
  const auto fresh = with_user_rights([&]() -> Result<> {
    // Taken before the read, so that a change in mid-read shows next time.
    const Stamp now = stamp();
    if (std::exchange(stamp_, now) == now) return {};
    problem_.reset();
    return read({});
  });
  if (!fresh) problem_ = fresh.error();
}

std::optional<Owner> OwnerMap::find(const std::optional<PciAddress>& address) const {
  const auto named = address ? names_.find(*address) : names_.end();
  return named == names_.end() ? std::nullopt : std::optional{Owner{"map", named->second}};
}

void OwnerMap::apply(Snapshot& snapshot) const {
  for (auto& card : snapshot.cards) {
    if (!card.functions) continue;
    for (auto& function : *card.functions) {
      auto named = find(function.address);
      if (named)
        function.detected_owner = std::exchange(function.owner, named).value_or(std::nullopt);
    }
  }
}

Result<> OwnerMap::read(std::chrono::milliseconds patience) {
  return read_small_file(path_, patience)
      .and_then([&](const std::string& text) { return parse_owner_names(text, path_); })
      .map([&](OwnerNames names) { names_ = std::move(names); });
}

OwnerMap::Stamp OwnerMap::stamp() const {
  struct stat status {};
  if (::stat(path_.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return {static_cast<std::int64_t>(status.st_dev), static_cast<std::int64_t>(status.st_ino),
          status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

}  // namespace zes::top
