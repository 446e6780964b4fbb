#include "zes-top/doctor/tar.hpp"

#include <numeric>

#include <fmt/core.h>

namespace zes::top::doctor {
namespace {

constexpr std::size_t block_bytes = 512;
constexpr std::size_t name_bytes = 100;
constexpr std::size_t prefix_bytes = 155;

Result<std::string> ustar_header(std::string_view path, char type, std::size_t size,
                                 std::string_view target) {
  // A long path is split at a slash.
  std::string_view prefix;
  auto name = path;
  if (path.size() > name_bytes) {
    const auto slash = path.find('/', path.size() - name_bytes - 1);
    prefix = path.substr(0, slash);
    name = path.substr(slash + 1);
  }
  if (name.size() > name_bytes || prefix.size() > prefix_bytes || target.size() > name_bytes) {
    return fail(Cause::failed, fmt::format("{} is too long a name for a tar file", path));
  }

  std::string header(block_bytes, '\0');
  const auto put = [&](std::size_t at, std::string_view text) {
    text.copy(&header[at], text.size());
  };
  put(0, name);
  put(100, type == '0' ? "0000644" : "0000755");
  put(108, "0000000");  // uid
  put(116, "0000000");  // gid
  put(124, fmt::format("{:011o}", size));
  put(136, "00000000001");  // mtime; GNU tar warns of 0
  put(148, "        ");     // the checksum counts itself as spaces
  header[156] = type;
  put(157, target);
  put(257, "ustar");
  put(263, "00");
  put(345, prefix);
  const auto add_byte = [](unsigned sum, unsigned char byte) { return sum + byte; };
  put(148, fmt::format("{:06o}", std::accumulate(header.begin(), header.end(), 0U, add_byte)));
  header[154] = '\0';
  return header;
}

}  // namespace

void Tar::add(const std::string& path, Entry entry) {
  const bool is_new = entries_.insert(std::pair{path, std::move(entry)}).second;
  const auto slash = path.rfind('/');
  if (is_new && slash != std::string::npos) add_folder(path.substr(0, slash));
}

Result<std::string> Tar::bytes() const {
  std::string archive;
  for (const auto& [path, entry] : entries_) {
    const std::string_view content = entry.content;
    const auto data = entry.type == '0' ? content : "";
    auto header = ustar_header(path, entry.type, data.size(), entry.type == '2' ? content : "");
    if (!header) return header;
    archive.append(*header).append(data);
    archive.append((block_bytes - data.size() % block_bytes) % block_bytes, '\0');
  }
  return archive.append(2 * block_bytes, '\0');
}

}  // namespace zes::top::doctor
