#include "zes-top/os/console.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <string>

#include "support/text.hpp"
#include "support/unique_fd.hpp"
#include "zes-top/os/signals.hpp"

namespace zes::top {
namespace {

std::string indented(std::string_view lines) {
  std::string text;
  for (std::size_t start = 0; start < lines.size();) {
    const auto end = std::min(lines.find('\n', start), lines.size());
    text += "  " + printable(lines.substr(start, end - start)) + '\n';
    start = end + 1;
  }
  return text;
}

}  // namespace

int report(const Error& error) {
  if (!error.reason.empty()) {
    const auto text = "zes-top:" + indented(error.reason).substr(1) + indented(error.remedy);
    std::fputs(text.c_str(), stderr);
  }
  return error.cause == Cause::invalid ? exit_usage : exit_no_data;
}

Result<> check_stdout_is_open() {
  if (::fcntl(STDOUT_FILENO, F_GETFD) >= 0) return {};
  return fail(error_from_errno(errno, "cannot write the output"));
}

Result<> write_out(std::string_view text) {
  const auto written = write_all(STDOUT_FILENO, text);
  if (written.error == EPIPE) request_stop();
  if (written || written.error == EPIPE) return {};
  return fail(error_from_errno(written.error, "cannot write the output"));
}

std::size_t output_width() {
  winsize size{};
  return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

void RepeatedWarning::update(const std::optional<Error>& problem) {
  if (problem && problem->reason != told_) {
    report({problem->cause, problem->reason, remedy_.empty() ? problem->remedy : remedy_});
  }
  told_ = problem ? problem->reason : "";
}

}  // namespace zes::top
