#include "zes-top/commands/commands.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "support/setting.hpp"
#include "zes-top/doctor/capture.hpp"
#include "zes-top/doctor/checks.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/source/library.hpp"

namespace zes::top {
namespace doctor {
namespace {

Section no_card(const Sysman& sysman) {
  const auto why = sysman.why(ZE_RESULT_ERROR_NOT_AVAILABLE, ZES_SHIM_TOPIC_DEVICES, nullptr);
  auto check = from_error(Verdict::gap, "device", why);
  check.command = "lspci -nnk -d 8086::0300; lspci -nnk -d 8086::0380";
  return {"GPUs", {check}};
}

// Adds the cards and the conclusion, and tells whether all engine data is there.
bool check_cards(Checklist& list, const Sysman& sysman, const sysfs::Host& host,
                 std::span<const Gpu> cards) {
  const bool any_data = std::ranges::any_of(cards, &Gpu::has_data);
  std::string lacking;
  bool odd = false;
  for (const auto& card : cards) {
    auto& section = list.sections.emplace_back(check_card(sysman, host, card));
    odd |= section.has(Verdict::odd);
    if (any_data && is_passed_through(card)) {
      section.checks.front().verdict = Verdict::note;
    } else if (!card.has_data()) {
      lacking += (lacking.empty() ? " for " : ", ") + card.address.str();
    }
  }
  const bool whole = any_data && lacking.empty();
  list.conclusion = whole ? "Engine data is available" : "Engine data is missing" + lacking;
  list.conclusion += odd ? ", and a measurement is odd." : ".";
  return whole;
}

Result<> save_capture(const std::string& path, const sysfs::Host& host, std::span<const Gpu> cards,
                      const Checklist& list) {
  Tar tar;
  capture_machine(tar, host, cards);
  capture_processes(tar, host.root, cards);
  tar.add_file("doctor.txt", render_anonymous(list, host.root.path()));
  return tar.save(path).and_then(
      [&] { return write_out(fmt::format("Saved {}\n", shell_word(path))); });
}

std::string own_path() {
  std::error_code error;
  const auto path = std::filesystem::read_symlink("/proc/self/exe", error);
  return error ? "zes-top" : path.string();
}

Result<bool> diagnose(const DoctorCommand& command) {
  // A sleeping card's counters would not be tried.
  const auto sysman = open_driver(command.backend, IdleCards::stay_awake);
  if (!sysman) return fail(sysman.error());
  const sysfs::Host host{sysfs::Dir::root(setting("ZES_SHIM_ROOT", "/")), sysfs::libc_syscalls()};
  const std::string backend = sysman->info().backend;
  // `open_driver` has put --backend into the setting.
  const auto spec = setting("ZES_SHIM_BACKEND", "auto");
  const bool local = spec == "auto" || spec == "sysfs";
  if (!local && command.capture) {
    return fail(Cause::invalid, fmt::format("a {} GPU has no kernel files to capture",
                                            sysman->is_simulated() ? "simulated" : backend + "ed"));
  }

  const bool relayed = local && sysman->info().second_hand != 0;
  const auto ports = relayed ? relay::find_ports(host.root) : std::vector<relay::Port>{};
  const bool reads_kernel = local && (!relayed || !ports.empty());  // or else the host's service
  const auto cards = find_gpus(*sysman, reads_kernel ? std::optional{host.root} : std::nullopt,
                               ports, command.device);
  if (!cards) return fail(cards.error());

  Checklist list{
      {reads_kernel ? check_host(host.root, *cards, sysman->descriptor_limit)
       : local      ? check_host_service(host.root)
               : check_other_backend(host.root, sysman->is_simulated() ? "simulated" : backend)}};
  std::ranges::move(check_ports(host.root, ports), back_inserter(list.sections.front().checks));
  if (cards->empty()) list.sections.push_back(no_card(*sysman));
  const bool whole = check_cards(list, *sysman, host, *cards);

  auto done = write_out(render(list, own_path(), output_width()));
  if (done && command.capture) {
    const auto on_the_bus =
        reads_kernel ? cards : find_gpus(*sysman, host.root, {}, command.device);
    done = save_capture(*command.capture, host, on_the_bus.value_or(*cards), list);
  }
  return done.map([&] { return whole; });
}

}  // namespace
}  // namespace doctor

int run(const DoctorCommand& command) {
  const auto whole = doctor::diagnose(command);
  if (!whole) return report(whole.error());
  return *whole ? 0 : exit_no_data;
}

}  // namespace zes::top
