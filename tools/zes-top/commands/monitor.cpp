#include "zes-top/commands/monitor.hpp"

#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include "zes-top/os/console.hpp"
#include "zes-top/os/privileges.hpp"
#include "zes-top/output/formats.hpp"
#include "zes-top/screen/screen.hpp"
#include "zes-top/source/library_path.hpp"
#include "zes-top/source/sampler.hpp"

namespace zes::top {
namespace {

// With raised privileges the library reads no variable, and is always exact.
void choose_power_mode(bool exact) {
  const char* chosen = std::getenv(power_variable);
  if (exact) {
    ::setenv(power_variable, "exact", 1);
  } else if ((chosen == nullptr || *chosen == '\0') && !is_privileged()) {
    ::setenv(power_variable, "sleep", 1);
  }
}

Extras extras_for(const Format& format) {
  const bool all = format.shows_details;
  return {.sensors = all, .profiles = all, .entitlement = format.shows_entitlement};
}

Result<> stream(Sampler& sampler, const Format& format, const MonitorCommand& command) {
  auto due = std::chrono::steady_clock::now() + command.interval;
  // A publisher's clock may stand still, so that its second snapshot never shows.
  int silent_intervals_left = 200;
  bool any_value = false;
  Result<> outcome;
  std::string map_warning;
  for (std::uint64_t done = 0; done != command.count && sleep_until(due);) {
    const Sample sample = sampler.next();
    due = next_deadline(due, std::chrono::steady_clock::now(), command.interval);
    warn_of_map(sample.map_problem, map_warning);
    if (!any_value && !has_value(sample) && sampler.awaits_snapshot() &&
        silent_intervals_left > 0) {
      --silent_intervals_left;
      continue;
    }
    if (sample.absence && done == 0 && !command.count) report(*sample.absence);
    const auto text = format.sample(sample, {done++ == 0, output_width()});
    if (auto written = write_out(text); !written) return written;
    any_value = any_value || has_value(sample);
    outcome = any_value ? Result<>{} : fail(explain_no_value(sample));
  }
  return outcome;
}

Result<> watch(const MonitorCommand& command) {
  if (auto open = check_stdout_is_open(); !open) return open;
  auto owners = OwnerMap::open(command.owners);
  if (!owners) return fail(owners.error());

  catch_stop_signals();
  const auto sysman = open_driver(command.backend, command.exact);
  if (!sysman) return fail(sysman.error());
  const Format& format = command.format ? *command.format : table_format;
  const bool full_screen = !command.format && !command.count && screen::is_available();
  Sampler sampler{*sysman, extras_for(full_screen ? json_format : format), std::move(*owners)};
  if (auto started = sampler.start_patiently(command.device); !started) return started;
  if (full_screen) return screen::show([&] { return sampler.next(); }, command.interval);
  return stream(sampler, format, command);
}

}  // namespace

Result<> check_settings_apply() {
  if (!is_privileged()) return {};
  for (const auto& [name, usual] :
       {std::pair{backend_variable, "auto"}, {"ZES_SHIM_ROOT", "/"}, {power_variable, "exact"}}) {
    const char* value = std::getenv(name);
    if (value == nullptr || *value == '\0' || value == std::string_view{usual}) continue;
    return fail(Cause::invalid,
                fmt::format("{}={} does not apply with raised privileges", name, value),
                "for --demo, --backend and that variable, use a copy of zes-top that has no "
                "setuid bit or file capabilities");
  }
  return {};
}

std::chrono::steady_clock::time_point next_deadline(std::chrono::steady_clock::time_point due,
                                                    std::chrono::steady_clock::time_point taken,
                                                    std::chrono::nanoseconds interval) {
  return (taken - due <= interval / 4 ? due : taken) + interval;
}

void warn_of_map(const std::optional<Error>& problem, std::string& told) {
  if (problem && problem->reason != told) {
    report({problem->cause, problem->reason, "the last good names stay in use"});
  }
  told = problem ? problem->reason : "";
}

Result<Sysman> open_driver(const std::optional<std::string>& backend, bool exact) {
  if (backend) ::setenv(backend_variable, backend->c_str(), 1);
  choose_power_mode(exact);
  return check_settings_apply().and_then(Sysman::open);
}

int run(const MonitorCommand& command) {
  const auto result = watch(command);
  return result ? 0 : report(result.error());
}

}  // namespace zes::top
