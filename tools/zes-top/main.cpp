#include <malloc.h>

#include <exception>
#include <filesystem>
#include <variant>

#include <fmt/core.h>

#include "zes-top/commands/commands.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/source/sysman.hpp"

namespace zes::top {
namespace {

Result<> run(const HelpCommand& command) { return write_out(command.text); }

Result<> run(const VersionCommand& /*command*/) {
  return write_out("zes-top " ZES_TOP_VERSION "\n")
      .and_then(find_route)
      .and_then([](const Route& route) {
        return write_out(fmt::format("driver: {}\nloader: {}\n", route.library, route.loader));
      });
}

int exit_code(int code) { return code; }
int exit_code(const Result<>& result) { return result ? 0 : report(result.error()); }

int run_words(std::span<char*> words) {
  // It may be called by that name, through a link.
  constexpr std::string_view compatible = "intel_gpu_top";
  if (!words.empty() && std::filesystem::path{words[0]}.filename() == compatible) {
    return exit_code(run_intel_gpu_top(words));
  }
  if (!words.empty()) words = words.subspan(1);
  if (!words.empty() && words[0] == compatible) return exit_code(run_intel_gpu_top(words));

  const auto command = parse_command({words.begin(), words.end()});
  if (!command) return report(command.error());
  return std::visit([](const auto& chosen) { return exit_code(run(chosen)); }, *command);
}

}  // namespace
}  // namespace zes::top

// The driver looks for this, and then never searches our descriptors for a GPU's.
extern "C" [[gnu::visibility("default")]] const char zes_program_is_no_client = 0;

int main(int argc, char** argv) {
  // Each sample frees what the last one took. Handed back, it would be faulted in again.
  ::mallopt(M_TRIM_THRESHOLD, 4 << 20);
  ::mallopt(M_MMAP_THRESHOLD, 1 << 20);
  try {
    return zes::top::run_words({argv, argv + argc});
  } catch (const std::exception& error) {
    return zes::top::report({zes::Cause::failed, error.what()});
  }
}
