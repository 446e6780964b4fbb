#include "zes-top/commands/commands.hpp"

#include <csignal>
#include <utility>

#include "zes-top/commands/monitor.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/output/formats.hpp"
#include "zes-top/source/sampler.hpp"

namespace zes::top {
namespace {

Result<> write_list(const ListCommand& command) {
  auto owners = OwnerMap::open(command.owners);
  if (!owners) return fail(owners.error());
  const auto sysman = open_driver(command.backend, /*exact=*/false);
  if (!sysman) return fail(sysman.error());
  std::signal(SIGPIPE, SIG_IGN);
  return Sampler{*sysman, {}, std::move(*owners)}
      .list(command.device)
      .and_then([&](const Sample& cards) { return write_out(command.format->list(cards)); });
}

}  // namespace

int run(const ListCommand& command) {
  const auto result = write_list(command);
  return result ? 0 : report(result.error());
}

}  // namespace zes::top
