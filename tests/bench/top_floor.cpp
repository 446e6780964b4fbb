// bench_top_floor COUNTERS [LINES FOLDER]: the least that a monitor can do, with no line of its
// logic. It looks once at every descriptor of the host. Each second, it then reads that many of the
// stand-in's counters, the sensors and the clients' fdinfo, and each profile once a minute.
//
// With a file of the sampler's LINES it is the least that the service can do. It also checks that
// each VF's holder still has it, publishes the next line in FOLDER, reads that back and parses it,
// packs it, and makes it durable every 4 s. It encodes nothing, and answers no scrape.

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>

#include <rapidjson/reader.h>

#include "bare_group.hpp"
#include "support/setting.hpp"
#include "support/unique_fd.hpp"
#include "zes-top/history/compression.hpp"

namespace zes::bench {
namespace {

void for_each_number(int parent, const std::string& path, auto visit) {
  DIR* folder = ::fdopendir(::openat(parent, path.c_str(), O_RDONLY | O_DIRECTORY));
  if (folder == nullptr) return;
  while (const dirent* entry = ::readdir(folder)) {
    if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9') visit(::dirfd(folder), entry->d_name);
  }
  ::closedir(folder);
}

void read_and_drop(const UniqueFd& file) {
  std::array<char, 4096> text;
  [[maybe_unused]] const auto bytes = ::pread(file.get(), text.data(), text.size(), 0);
}

std::string_view target_of(int folder, const char* link, std::span<char> buffer) {
  const auto bytes = ::readlinkat(folder, link, buffer.data(), buffer.size());
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(bytes, 0))};
}

struct Host {
  void find_processes() {
    for_each_number(AT_FDCWD, "/proc", [&](int proc, const std::string& pid) {
      for_each_number(proc, pid + "/fd", [&](int descriptors, const char* fd) {
        std::array<char, 128> buffer;
        const auto target = target_of(descriptors, fd, buffer);
        if (target.starts_with("/dev/vfio/"))
          holders.emplace_back(::openat(descriptors, fd, O_PATH | O_NOFOLLOW));
        if (target.starts_with("/dev/dri/"))
          each_second.emplace_back(::openat(proc, (pid + "/fdinfo/" + fd).c_str(), O_RDONLY));
      });
    });
  }

  void find_files(const std::filesystem::path& root) {
    const std::set<std::string> sensors{"act_freq",         "cur_freq",
                                        "status",           "energy1_input",
                                        "energy2_input",    "temp2_input",
                                        "temp3_input",      "rps_act_freq_mhz",
                                        "rps_cur_freq_mhz", "throttle_reason_status"};
    for (const auto& file : std::filesystem::recursive_directory_iterator{root / "sys/devices"}) {
      const auto& path = file.path();
      if (sensors.contains(path.filename()))
        each_second.emplace_back(::open(path.c_str(), O_RDONLY));
      if (path.parent_path().filename() == "profile") profiles.push_back(path);
    }
  }

  void read(std::size_t second) {
    for (auto& group : counters) group.read();
    std::ranges::for_each(each_second, read_and_drop);
    for (auto index = second % 60; index < profiles.size(); index += 60)
      read_and_drop(UniqueFd{::open(profiles[index].c_str(), O_RDONLY)});
  }

  std::deque<BareGroup> counters;
  std::vector<UniqueFd> each_second;
  std::vector<std::string> profiles;
  std::vector<UniqueFd> holders;
};

class Service {
 public:
  Service(const char* lines, const std::string& folder)
      : draft_{folder + "/draft"},
        published_{folder + "/published"},
        history_{::open((folder + "/kept").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600)} {
    std::ifstream file{lines};
    for (std::string line; std::getline(file, line);) lines_.push_back(line + '\n');
  }

  void serve(const Host& host, std::size_t second) {
    std::array<char, 128> buffer;
    for (const auto& holder : host.holders) target_of(holder.get(), "", buffer);
    const auto& line = lines_.at(second % lines_.size());
    write(UniqueFd{::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600)}, line);
    std::filesystem::rename(draft_, published_);
    parse_published(line.size());
    whole_.add(line);
    batch_.add(line);
    if (second % 4 != 0) return;
    write(history_, batch_.take_frame());
    ::fdatasync(history_.get());
  }

 private:
  static void write(const UniqueFd& file, std::string_view text) {
    if (!write_all(file.get(), text)) throw std::runtime_error{"cannot write"};
  }

  void parse_published(std::size_t bytes) {
    text_.resize(bytes);
    const UniqueFd file{::open(published_.c_str(), O_RDONLY)};
    rapidjson::InsituStringStream input{text_.data()};
    rapidjson::BaseReaderHandler<> nobody;
    if (::read(file.get(), text_.data(), bytes) < 0 ||
        !rapidjson::Reader{}.Parse<rapidjson::kParseInsituFlag>(input, nobody)) {
      throw std::runtime_error{"cannot read a line back"};
    }
  }

  std::string draft_;
  std::string published_;
  UniqueFd history_;
  std::vector<std::string> lines_;
  std::string text_;
  top::Compressor whole_;
  top::Compressor batch_{top::Compressor::Effort::least};
};

}  // namespace
}  // namespace zes::bench

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  using namespace zes::bench;
  Host host;
  host.find_processes();
  constexpr std::size_t group_size = 128;
  for (std::size_t left = argc > 1 ? std::stoul(argv[1]) : 0; left > 0;) {
    const auto size = std::min(left, group_size);
    host.counters.emplace_back(size);
    left -= size;
  }
  ::sleep(4);  // the rest is no part of the floor of a start
  host.find_files(zes::setting("ZES_SHIM_ROOT"));
  std::optional<Service> service;
  if (argc == 4) service.emplace(argv[2], argv[3]);
  for (std::size_t second = 0;; ++second, ::sleep(1)) {
    host.read(second);
    if (service) service->serve(host, second);
  }
}
