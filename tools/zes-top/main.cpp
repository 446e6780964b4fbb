#include <exception>
#include <variant>

#include <fmt/core.h>

#include "zes-top/cli/options.hpp"
#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/intel_gpu_top.hpp"
#include "zes-top/commands/monitor.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/source/sysman.hpp"

namespace zes::top {
namespace {

int show(std::string_view text) {
  const auto written = write_out(text);
  return written ? 0 : report(written.error());
}

int run(const HelpCommand& command) { return show(command.text); }

int run(const VersionCommand& /*command*/) {
  if (const int code = show("zes-top " ZES_TOP_VERSION "\n"); code != 0) return code;
  const auto route = find_route();
  if (!route) return report(route.error());
  return show(fmt::format("driver: {}\nloader: {}\n", route->library, route->loader));
}

int run_arguments(const std::vector<std::string>& arguments) {
  const auto command = parse_command(arguments);
  if (!command) return report(command.error());
  return std::visit([](const auto& chosen) { return run(chosen); }, *command);
}

}  // namespace
}  // namespace zes::top

int main(int argc, char** argv) {
  try {
    const auto words = zes::top::igt::own_words({argv, argv + argc});
    if (!words.empty()) return zes::top::igt::run(words);
    return zes::top::run_arguments({argv + (argc > 0 ? 1 : 0), argv + argc});
  } catch (const std::exception& error) {
    return zes::top::report({zes::Cause::failed, error.what()});
  }
}
