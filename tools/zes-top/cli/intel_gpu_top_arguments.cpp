#include "zes-top/cli/intel_gpu_top_arguments.hpp"

#include <unistd.h>

#include <utility>

#include <fmt/core.h>

#include "support/text.hpp"

namespace zes::top::igt {
namespace {

constexpr std::uint64_t most_samples = 1'000'000'000;
constexpr std::uint64_t longest_interval_ms = 3'600'000;

tl::unexpected<Error> misuse(std::string reason) {
  return fail(Cause::invalid, std::move(reason), "see zes-top intel_gpu_top -h");
}

Result<std::uint64_t> number_up_to(char flag, std::string_view text, std::uint64_t max) {
  const auto number = parse_number<std::uint64_t>(text);
  if (number && *number >= 1 && *number <= max) return *number;
  return misuse(fmt::format("-{}: '{}' is not a whole number from 1 to {}", flag, text, max));
}

// Takes what getopt has just returned.
Result<> take_flag(Arguments& arguments, int flag) {
  switch (flag) {
    case 'h': arguments.help = true; return {};
    case 'L': arguments.list = true; return {};
    case 'p': arguments.physical = true; return {};
    case 'J': arguments.style = Style::json; return {};
    case 'c': arguments.style = Style::csv; return {};
    case 'l': arguments.style = Style::text; return {};
    case 'o': arguments.output = optarg; return {};
    case 'd': return parse_filter(optarg).map([&](const Filter& to) { arguments.filter = to; });
    case 'm': return {};  // it splits memory only on the original's full screen
    case 'B': arguments.bare = true; return {};
    case 'n':
      return number_up_to('n', optarg, most_samples).map([&](auto n) { arguments.count = n; });
    case 's':
      if (parse_number<unsigned>(optarg) == 0U) {
        arguments.interval = first_interval;
        return {};
      }
      return number_up_to('s', optarg, longest_interval_ms).map([&](auto ms) {
        arguments.interval = std::chrono::milliseconds{ms};
      });
    case ':': return misuse(fmt::format("-{} needs a value", static_cast<char>(optopt)));
    default:
      return misuse(optopt == '-' ? "there are no long options"
                                  : fmt::format("not understood: -{}", static_cast<char>(optopt)));
  }
}

}  // namespace

Result<Arguments> parse_arguments(std::span<char*> words) {
  Arguments arguments;
  const int count = static_cast<int>(words.size());
  for (int flag = 0; (flag = ::getopt(count, words.data(), ":hLpmBJclo:d:n:s:")) != -1;) {
    if (auto taken = take_flag(arguments, flag); !taken) return fail(taken.error());
  }
  if (optind < count) return misuse(fmt::format("not understood: {}", words[optind]));
  return arguments;
}

std::string_view usage() {
  return R"(Write what intel_gpu_top writes, for any GPU that zes-top reads.
Usage: zes-top intel_gpu_top [OPTIONS]
       intel_gpu_top [OPTIONS]           through a symlink of that name

Options:
  -l          Write columns of text (the default)
  -J          Write JSON
  -c          Write CSV
  -p          Show each engine, not each class
  -B          Leave out the brackets around JSON, as release 1.27 does
  -m          Accepted, and changes nothing
  -s MS       Milliseconds in a sample (default: 1000); 0 is taken for 100
  -n COUNT    Stop after this many samples
  -o FILE     Write to this file; - is standard output
  -d FILTER   Show this GPU (default: the first discrete one, or else the first)
  -L          List the GPUs, each with its filter
  -h          Show this help

Filters:
  drm:/dev/dri/card0
  sys:/sys/devices/pci0000:00/0000:00:02.0
  pci:slot=0000:03:00.0
  pci:vendor=8086,device=56A0,card=0
  sriov:vendor=8086,device=56A0,card=0,pf=0,vf=0

In the last two, any key may be left out. ZES_SHIM_BACKEND=mock simulates a GPU.
Exit codes: 0 success, 1 no device or no data, 2 wrong usage.
)";
}

}  // namespace zes::top::igt
