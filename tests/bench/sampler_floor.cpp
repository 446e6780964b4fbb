// bench_sampler_floor COUNTERS LINES PUBLISHED: the service's sampler with no line of its logic. It
// makes the calls that the manual's promises take, and passes on ready-made LINES. It works nothing
// out, and names nobody.

#include <charconv>
#include <fstream>
#include <utility>

#include "bare_host.hpp"
#include "zes-top/history/compression.hpp"

namespace zes::bench {
namespace {

void write_or_throw(const UniqueFd& file, std::string_view text) {
  if (!write_all(file.get(), text)) throw std::runtime_error{"cannot write"};
}

class Sampler {
 public:
  Sampler(std::size_t counters, std::ifstream lines, std::string published)
      : host_{counters}, published_{std::move(published)} {
    for (std::string line; std::getline(lines, line);) lines_.push_back(line + '\n');
  }

  void sample(std::size_t second) {
    host_.read(second);
    check_holders(second);
    check_processes(second);
    const auto& line = lines_.at(second % lines_.size());
    publish(line);
    keep(line, second);
  }

 private:
  static std::string path_of(pid_t pid, const char* file) {
    return "/proc/" + std::to_string(pid) + '/' + file;
  }

  // That each still has its VF, and once a minute whose it is.
  void check_holders(std::size_t second) {
    const auto& holders = host_.holders;
    for (const auto& holder : holders) target_of(holder.link.get(), "", buffer_);
    for (auto index = second % 60; index < holders.size(); index += 60)
      read_and_drop(UniqueFd{::open(path_of(holders[index].pid, "cgroup").c_str(), O_RDONLY)});
  }

  // Whether a new one has a /dev of its own; and the slow round.
  void check_processes(std::size_t second) {
    for (const auto newest = newest_pid(); newest_pid_ < newest;)
      target_of(AT_FDCWD, path_of(++newest_pid_, "ns/mnt").c_str(), buffer_);
    const std::span clocks{host_.cpu_clocks};
    look_at(clocks.subspan(second * 10 % (clocks.size() - 10), 10));
  }

  pid_t newest_pid() const {
    std::array<char, 16> text{};
    if (::pread(newest_pid_file_.get(), text.data(), text.size() - 1, 0) <= 0)
      throw std::runtime_error{"cannot read the newest pid"};
    return std::stoi(text.data());
  }

  // Of writing a line, it only turns the counters into digits.
  void publish(const std::string& line) {
    for (const auto& group : host_.counters) {
      for (std::size_t index = 0; index < group.size(); ++index)
        std::to_chars(buffer_.begin(), buffer_.end(), group.value(index));
    }
    write_or_throw(UniqueFd{::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600)}, line);
    std::filesystem::rename(draft_, published_);
  }

  // Only whole frames survive a power cut, and only a long one is small enough to keep.
  void keep(const std::string& line, std::size_t second) {
    long_frame_.add(line);
    short_frame_.add(line);
    if (second % 4 != 0) return;
    write_or_throw(history_, short_frame_.take_frame());
    ::fdatasync(history_.get());
  }

  BareHost host_;
  std::string published_;
  std::string draft_ = published_ + ".draft";
  std::vector<std::string> lines_;
  std::array<char, 128> buffer_{};

  UniqueFd newest_pid_file_{::open("/proc/sys/kernel/ns_last_pid", O_RDONLY)};
  pid_t newest_pid_ = newest_pid();

  UniqueFd history_{::open("floor-history", O_WRONLY | O_CREAT | O_APPEND, 0600)};
  top::Compressor long_frame_;
  top::Compressor short_frame_{top::Compressor::Effort::least};
};

}  // namespace
}  // namespace zes::bench

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  if (argc != 4) throw std::invalid_argument{"usage: bench_sampler_floor COUNTERS LINES PUBLISHED"};
  zes::bench::Sampler sampler{std::stoul(argv[1]), std::ifstream{argv[2]}, argv[3]};
  for (std::size_t second = 0;; ++second, ::sleep(1)) sampler.sample(second);
}
