// bench_top xe|i915 screen|lines|quiet STAND_IN COMMAND...
//
// What the commands cost together on a crowded host, as lines of NAME VALUE. The first writes to a
// terminal, or lines that are searched for new tenants, or nothing. Each is run by sh.

#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <map>
#include <span>

#include <fmt/core.h>

#include "bench/crowd.hpp"
#include "bench/top_trees.hpp"
#include "bench/watched.hpp"

namespace zes::bench {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr unsigned host_processes = 2000;
constexpr unsigned xe_cards = 4;
constexpr unsigned xe_vfs = 31;
constexpr unsigned standing_clients = 8;
constexpr unsigned arrivals = 6;  // of each kind in each run
constexpr auto start_up = 3500ms;
constexpr unsigned arriving_seconds = 13;
// What the driver checks the more seldom the older a process is, it checks every 55 s by then.
constexpr unsigned settling_seconds = 95;
constexpr unsigned steady_seconds = 110;

// The host, and what happens on it during a run. All that arrives does so on the first card.
class Scene {
 public:
  explicit Scene(std::string driver) : driver_{std::move(driver)} {
    const unsigned cards = has_vfs() ? xe_cards : 1;
    unsigned others = 2 + standing_clients + arrivals;
    has_vfs() ? add_xe_cards(tree_, cards, xe_vfs) : add_i915_card(tree_);
    if (has_vfs()) others += start_vms(arrivals);
    for (unsigned i = 0; i < standing_clients; ++i) {
      crowd_.make_client(crowd_.start_process("ffmpeg"), i % cards, driver_,
                         card_address(i % cards));
    }
    // Those that will open a node are spread over the pids, as a scan goes by pid.
    for (unsigned i = 0; i < arrivals; ++i) {
      crowd_.grow((host_processes - others + i) / arrivals);
      sleepers_.push_back(crowd_.start_process(fmt::format("old-{:02}", i)));
    }
    checked(::mount("none", "/run", "tmpfs", 0, nullptr), "/run");  // where the service publishes
    if (has_vfs()) return;
    for (const std::string folder : {"/sys", "/run"}) {  // other monitors have no movable root
      checked(::mount((root() + folder).c_str(), folder.c_str(), nullptr, MS_BIND, nullptr),
              folder);
    }
  }

  std::string root() const { return tree_.path(); }

  void churn() { crowd_.replace_one(); }

  // The names of a new client, of an old process that becomes one, and of a new VM.
  std::vector<std::string> arrive() {
    const unsigned n = arrived_++;
    std::vector names{fmt::format("new-{:02}", n), fmt::format("old-{:02}", n)};
    for (const pid_t process : {crowd_.start_process(names[0]), sleepers_.at(n)}) {
      crowd_.make_client(process, 0, driver_, card_address(0));
    }
    if (has_vfs()) {
      crowd_.start_vm(names.emplace_back(fmt::format("vm-{:02}", n)), vfio_group(0, n + 1));
    }
    return names;
  }

 private:
  bool has_vfs() const { return driver_ == "xe"; }

  unsigned start_vms(unsigned free_vfs) {
    for (unsigned n = free_vfs; n < xe_cards * xe_vfs; ++n) {
      crowd_.start_vm(fmt::format("guest-{}", n), vfio_group(n / xe_vfs, n % xe_vfs + 1));
    }
    return xe_cards * xe_vfs - free_vfs;
  }

  std::string driver_;
  test::FakeTree tree_;
  Crowd crowd_;
  std::vector<pid_t> sleepers_;
  unsigned arrived_ = 0;
};

// How long names take to show in a monitor's output.
class Delays {
 public:
  void await(const std::string& name) { awaited_[name] = Steady::now(); }

  void look_at(const std::string& output) {
    std::erase_if(awaited_, [&](const auto& entry) {
      if (output.find(entry.first) == std::string::npos) return false;
      const std::chrono::duration<double> delay = Steady::now() - entry.second;
      auto& longest = longest_s_[entry.first.substr(0, entry.first.find('-'))];
      longest = std::max(longest, delay.count());
      return true;
    });
  }

  // Of the names that begin with `kind`.
  std::string longest(const std::string& kind) const {
    const auto is_kind = [&](const auto& entry) { return entry.first.starts_with(kind); };
    if (std::ranges::any_of(awaited_, is_kind)) return "never";
    return longest_s_.contains(kind) ? fmt::format("{:.1f}", longest_s_.at(kind)) : "-";
  }

 private:
  std::map<std::string, Steady::time_point> awaited_;
  std::map<std::string, double> longest_s_;
};

void measure(const std::string& driver, std::string_view output, const std::string& stand_in,
             std::span<char*> commands) {
  Scene scene{driver};
  const test::Environment environment{
      {"LD_PRELOAD", stand_in},        {"STAND_IN_VFS", std::to_string(xe_vfs)},
      {"ZES_SHIM_ROOT", scene.root()}, {"SYSTEMD_DEVICE_VERIFY_SYSFS", "0"},
      {"TERM", "xterm-256color"},      {"LC_ALL", "C.UTF-8"}};
  std::deque<Watched> programs;
  for (const std::string command : commands) {
    programs.emplace_back(std::vector<std::string>{"sh", "-c", "exec " + command}, environment,
                          output == "screen");
  }
  const auto sum = [&](double (Watched::*figure)() const) {
    double total = 0;
    for (const auto& program : programs) total += (program.*figure)();
    return total;
  };
  auto deadline = Steady::now() + start_up;
  programs.front().read_until(deadline);
  const double start_up_ms = sum(&Watched::cpu_ms);

  Delays delays;
  // Gives the percent of a core that they take meanwhile.
  const auto pass = [&](unsigned seconds, unsigned arriving) {
    const double before_ms = sum(&Watched::cpu_ms);
    for (unsigned tenth = 0; tenth < 10 * seconds; ++tenth) {
      if (tenth % 5 == 0) scene.churn();
      // Each at another point between two samples.
      if (tenth % 12 == 0 && tenth / 12 < arriving) {
        for (const auto& name : scene.arrive()) {
          if (output == "lines") delays.await(name);
        }
      }
      delays.look_at(programs.front().read_until(deadline += 100ms));
    }
    return (sum(&Watched::cpu_ms) - before_ms) / seconds / 10;
  };
  const double arriving_percent = pass(arriving_seconds, arrivals);
  pass(settling_seconds, 0);
  const double percent = pass(steady_seconds, 0);
  fmt::print(
      "percent {:.3f}\narriving_percent {:.3f}\npeak_mib {:.1f}\nstart_ms {:.0f}\nvm_s {}\nnew_s "
      "{}\nold_s {}\n",
      percent, arriving_percent, sum(&Watched::peak_mib), start_up_ms, delays.longest("vm"),
      delays.longest("new"), delays.longest("old"));
}

}  // namespace
}  // namespace zes::bench

int main(int argc, char** argv) try {
  while (argv[0] == std::string_view{zes::bench::Crowd::vm_program}) ::pause();
  if (argc < 5) throw std::invalid_argument{"usage: bench_top DRIVER OUTPUT STAND_IN COMMAND..."};
  zes::bench::measure(argv[1], argv[2], argv[3], std::span{argv + 4, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_top: %s\n", error.what());
  return 1;
}
