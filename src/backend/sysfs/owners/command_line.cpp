#include "backend/sysfs/owners/command_line.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace zes::sysfs {
namespace {

// A value of a QEMU option ends at a comma, and two commas stand for one.
std::string take_qemu_value(std::string_view& text) {
  std::string value{take_field(text, ',')};
  while (text.starts_with(',')) {
    text.remove_prefix(1);
    value += ',';
    value += take_field(text, ',');
  }
  return value;
}

struct QemuNames {
  std::string guest;
  std::string process;

  // The first value may go without "guest=". QEMU merges repeated options, and the last one wins.
  void merge(std::string_view option) {
    for (bool first = true; !option.empty(); first = false) {
      const auto stop = option.find_first_of("=,");
      const bool has_key = stop != std::string_view::npos && option[stop] == '=';
      const std::string_view implied = first ? "guest" : "";
      const auto key = has_key ? take_field(option, '=') : implied;
      auto value = take_qemu_value(option);
      if (key == "guest") {
        guest = std::move(value);
      } else if (key == "process") {
        process = std::move(value);
      }
    }
  }
};

// Words that any VM's socket or its folder may have.
bool names_no_vm(std::string_view word) {
  constexpr std::array words{"",       "api",     "ch",  "clh",  "clh-api", "control",
                             "ctl",    "monitor", "qmp", "root", "run",     "sock",
                             "socket", "tmp",     "var", "vm",   "vmm"};
  return is_hypervisor(word) || std::ranges::find(words, word) != words.end();
}

}  // namespace

bool is_qemu(std::string_view program) {
  program = after_last(program, '/');
  return program == "kvm" || program == "qemu" || program.starts_with("qemu-kvm") ||
         program.starts_with("qemu-system-");
}

// Nix wraps a program as ".NAME-wrapped", and `comm` keeps 15 bytes.
bool is_hypervisor(std::string_view program) {
  constexpr std::array others{"cloud-hypervis", "crosvm",  "firecracker",
                              "lkvm",           "openvmm", "stratovirt"};
  program = after_last(program, '/');
  if (program.starts_with('.')) program.remove_prefix(1);
  return is_qemu(program) ||
         std::ranges::any_of(others, [&](const char* name) { return program.starts_with(name); });
}

std::string parse_vm_name(std::string_view cmdline) {
  QemuNames names;
  for (auto rest = cmdline; !rest.empty();) {
    const auto option = take_field(rest, '\0');
    if (option == "-name" || option == "--name") names.merge(take_field(rest, '\0'));
  }
  if (!names.guest.empty() || !names.process.empty())
    return names.guest.empty() ? names.process : names.guest;
  const bool is_of_qemu = is_qemu(cmdline.substr(0, cmdline.find('\0')));
  return std::string{is_of_qemu ? "" : parse_option(cmdline, "-id")};
}

std::string_view parse_option(std::string_view cmdline, std::string_view option) {
  while (!cmdline.empty()) {
    auto word = take_field(cmdline, '\0');
    if (word.starts_with("--")) word.remove_prefix(1);
    if (word == option) return take_field(cmdline, '\0');
    if (take_field(word, '=') == option) return word;
  }
  return {};
}

std::string parse_socket_name(std::string_view cmdline) {
  for (const char* option : {"-api-socket", "-api-sock", "-socket", "-s", "-qmp", "-monitor"}) {
    auto value = parse_option(cmdline, option);
    value = take_field(value, ',');  // "path=PATH,..." or "unix:PATH,..."
    if (value.find('/') == std::string_view::npos && value.find(".sock") == std::string_view::npos)
      continue;
    value.remove_prefix(value.find_last_of("=:") + 1);
    const auto file = after_last(value, '/');
    const auto folder =
        after_last(between(value.substr(0, value.size() - file.size()), "", "/"), '/');
    for (const auto word : {file.substr(0, file.rfind('.')), folder}) {
      if (!names_no_vm(word)) return std::string{word};
    }
  }
  return {};
}

}  // namespace zes::sysfs
