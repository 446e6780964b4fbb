#include "kernel/stand_in.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <stdexcept>
#include <system_error>
#include <tuple>

#include <fmt/core.h>

#include "support/unique_fd.hpp"

namespace zes::test {
namespace {

namespace fs = std::filesystem;

// One write, whose errno is the kernel's answer.
std::error_code try_write(const fs::path& file, std::string_view text) noexcept {
  const UniqueFd fd{::open(file.c_str(), O_WRONLY | O_CLOEXEC)};
  if (fd && ::write(fd.get(), text.data(), text.size()) >= 0) return {};
  return {errno, std::generic_category()};
}

void write_control(const fs::path& file, std::string_view text) {
  if (const auto error = try_write(file, text)) {
    throw std::system_error{error, fmt::format("writing '{}' to {}", text, file.string())};
  }
}

void write_knob(std::string_view slot, std::string_view name, long value) {
  write_control(fmt::format("/sys/kernel/debug/standin/{}/{}", slot, name), std::to_string(value));
}

void unbind_if_bound(std::string_view slot) {
  std::ignore = try_write("/sys/bus/pci/drivers/xe/unbind", slot);
}

// Repeats standin/layout.c, so that expected values do not come through the queries under test.
std::vector<StandInEngine> engines_of(Layout layout) {
  const auto on_gt = [](unsigned gt, std::string_view name) {
    constexpr std::array clocks_hz{19.2e6, 25e6, 38.4e6, 12.5e6};
    return StandInEngine{EngineId::parse(name).value(), gt, clocks_hz.at(gt)};
  };
  if (layout == Layout::one_tile) {
    return {on_gt(0, "rcs0"), on_gt(0, "bcs0"),  on_gt(1, "vcs0"),
            on_gt(1, "vcs1"), on_gt(1, "vecs0"), on_gt(1, "vecs1"),
            on_gt(0, "ccs0"), on_gt(0, "ccs1"),  on_gt(0, "ccs2")};
  }
  return {on_gt(0, "bcs0"),   on_gt(1, "vcs0"),   on_gt(0, "ccs0"),   on_gt(0, "ccs1"),
          on_gt(2, "1:bcs0"), on_gt(3, "1:vcs0"), on_gt(2, "1:ccs0"), on_gt(2, "1:ccs1")};
}

}  // namespace

bool StandIn::loaded() { return fs::exists("/sys/module/standin"); }

void StandIn::unbind_all() {
  for (const auto slot : {slot_with_7_vfs, slot_with_63_vfs}) unbind_if_bound(slot);
}

StandIn::StandIn(std::string_view slot, Layout layout)
    : address_{slot}, engines_{engines_of(layout)} {
  write_control("/sys/module/standin/parameters/layout",
                layout == Layout::one_tile ? "one-tile" : "two-tile");
  write_control("/sys/bus/pci/drivers/xe/bind", address_);
}

StandIn::~StandIn() { unbind(); }

void StandIn::unbind() {
  unbind_if_bound(address_);
  vfs_ = 0;
}

void StandIn::rebind() const { write_control("/sys/bus/pci/drivers/xe/bind", address_); }

fs::path StandIn::sysfs() const { return "/sys/bus/pci/devices/" + address_; }

std::string StandIn::pmu_name() const {
  auto name = "xe_" + address_;
  std::ranges::replace(name, ':', '_');
  return name;
}

const StandInEngine& StandIn::engine(std::string_view name) const {
  const auto found = std::ranges::find(engines_, EngineId::parse(name).value(), &StandInEngine::id);
  if (found == engines_.end()) throw std::out_of_range{fmt::format("no engine {}", name)};
  return *found;
}

void StandIn::set_vfs(unsigned count) {
  write_control(sysfs() / "sriov_numvfs", std::to_string(count));
  vfs_ = count;
}

std::string StandIn::function_address(unsigned function) const {
  if (function == 0) return address_;
  return fs::read_symlink(sysfs() / fmt::format("virtfn{}", function - 1)).filename();
}

void StandIn::set_load(unsigned function, const StandInEngine& engine, unsigned permille) const {
  write_control(fmt::format("/sys/kernel/debug/standin/{}/load", address_),
                fmt::format("{} {} {} {}", function, engine.id.tile, engine.id.name(), permille));
}

void StandIn::set_quantum_ms(unsigned function, unsigned quantum_ms) const {
  const auto name = function == 0 ? "pf" : fmt::format("vf{}", function);
  write_control(sysfs() / "sriov_admin" / name / "profile/exec_quantum_ms",
                std::to_string(quantum_ms));
}

void StandIn::set_pf_priority(std::string_view priority) const {
  write_control(sysfs() / "sriov_admin/pf/profile/sched_priority", priority);
}

void StandIn::set_tick_rate(double ratio) const {
  write_knob(address_, "tick_permille", std::lround(1000 * ratio));
}

void StandIn::delay_first_update_ms(unsigned delay_ms) const {
  write_knob(address_, "first_update_ms", delay_ms);
}

void StandIn::set_idle_record(IdleRecord extent) const {
  write_knob(address_, "idle_record", static_cast<long>(extent));
}

void StandIn::set_unlimited_ratio(double ratio) const {
  write_knob(address_, "unlimited_ratio", std::lround(0x8000 * ratio));
}

void StandIn::run_in_rounds_us(unsigned round_us) const {
  write_knob(address_, "round_us", round_us);
}

void StandIn::skew_stamps_us(int skew_us) const { write_knob(address_, "stamp_skew_us", skew_us); }

void StandIn::refuse_function_counters(bool refuse) const {
  write_knob(address_, "refuse_functions", refuse ? 1 : 0);
}

void StandIn::forget_functions_at_reset(bool forget) const {
  write_knob(address_, "forget_functions", forget ? 1 : 0);
}

void StandIn::reset_gts() const { write_knob(address_, "gt_reset", 1); }

void StandIn::hold_vfs(bool hold) const { write_knob(address_, "hold_vfs", hold ? 1 : 0); }

}  // namespace zes::test
