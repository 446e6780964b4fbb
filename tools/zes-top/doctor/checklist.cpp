#include "zes-top/doctor/checklist.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/core.h>

#include "support/text.hpp"
#include "zes-top/output/columns.hpp"

namespace zes::top::doctor {
namespace {

constexpr std::size_t text_column = 20;
constexpr std::size_t narrowest = 60;
constexpr std::size_t report_width = 100;

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// Lines that start at `text_column`, the first one after `head`. A long word is not cut.
std::string wrapped(std::string_view head, std::string_view text, std::size_t width) {
  const auto room = std::max(width, narrowest) - text_column;
  std::string lines;
  for (const auto line : wrap_words(text, room)) {
    lines += fmt::format("{:<{}}{}\n", std::exchange(head, ""), text_column, line);
  }
  return lines;
}

std::string render_check(const Check& check, std::string_view program, std::size_t width) {
  constexpr std::array marks{"ok", "note", "ODD", "FAIL"};
  const auto head =
      fmt::format("  {:<6}{}", marks.at(static_cast<std::size_t>(check.verdict)), check.subject);
  auto lines = wrapped(head, printable(check.finding + check.detail), width) +
               wrapped("", printable(check.advice), width);
  if (check.command.empty()) return lines;
  return lines + fmt::format("{:>{}}{}\n", "run: ", text_column,
                             replaced(check.command, this_program, shell_word(program)));
}

}  // namespace

bool Section::has(Verdict verdict) const {
  return std::ranges::find(checks, verdict, &Check::verdict) != checks.end();
}

std::string render(const Checklist& list, std::string_view program, std::size_t width) {
  std::string text;
  for (const auto& section : list.sections) {
    text += printable(section.title) + '\n';
    for (const auto& check : section.checks) text += render_check(check, program, width);
    text += '\n';
  }
  return text + list.conclusion + '\n';
}

std::string render_anonymous(Checklist list, std::string_view root) {
  const auto hide_root = [&](std::string& text) {
    if (root != "/") text = replaced(printable(text), printable(root), "$ZES_SHIM_ROOT");
  };
  for (auto& section : list.sections) {
    for (auto& check : section.checks) {
      check.detail.clear();
      hide_root(check.finding);
      hide_root(check.advice);
    }
  }
  return render(list, "zes-top", report_width);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view{"/._-+:"}.find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string{text};
  if (printable(text) == text) return "'" + replaced(std::string{text}, "'", R"('\'')") + "'";

  std::string word = "$'";
  for (const unsigned char c : text) {
    word += is_plain(c) ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  }
  return word + "'";
}

}  // namespace zes::top::doctor
