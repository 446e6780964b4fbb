#include "zes-top/serve/serve.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "support/latest.hpp"
#include "support/setting.hpp"
#include "support/text.hpp"
#include "zes-top/console.hpp"
#include "zes-top/library_path.hpp"
#include "zes-top/monitor.hpp"
#include "zes-top/sampler.hpp"
#include "zes-top/serve/http.hpp"
#include "zes-top/serve/metrics.hpp"

namespace zes::top {
namespace serve {
namespace {

// Where the sampling loop and the scrapes meet. A snapshot is rendered at most once, by the first
// scrape that wants it, and `publish` never waits for that.
class Board {
 public:
  void publish(Snapshot snapshot) { latest_.set(std::make_shared<Snapshot>(std::move(snapshot))); }

  std::shared_ptr<const std::string> page() {
    const std::scoped_lock lock{rendering_};
    if (auto snapshot = latest_.get(); snapshot != rendered_) {
      page_ = std::make_shared<std::string>(metrics_page(*snapshot));
      rendered_ = std::move(snapshot);
    }
    return page_;
  }

 private:
  Latest<Snapshot> latest_;
  std::mutex rendering_;
  std::shared_ptr<const Snapshot> rendered_;
  std::shared_ptr<const std::string> page_;
};

// Takes snapshots, also while there is no device to take them of.
class Collector {
 public:
  Collector(const Sysman& sysman, const std::optional<DeviceChoice>& choice, OwnerMap owners)
      : sysman_{sysman},
        choice_{choice},
        sampler_{sysman, {.processes = false}, std::move(owners)} {}

  Snapshot next() {
    if (!chosen_) {
      if (const auto chosen = sampler_.choose(choice_); !chosen)
        return without_device(chosen.error());
      chosen_ = true;
    }
    Snapshot snapshot{.sample = sampler_.next()};
    snapshot.totals =
        accounts_.update(snapshot.sample, sampler_.readings(), std::chrono::steady_clock::now());
    return snapshot;
  }

 private:
  // The remedy is for someone at a terminal.
  Snapshot without_device(const Error& error) const {
    const auto driver = sysman_.info();
    return {.sample = {.time = std::chrono::system_clock::now(),
                       .backend = printable(driver.backend),
                       .simulated = driver.simulated != 0},
            .absence = Error{error.cause, error.reason}};
  }

  const Sysman& sysman_;
  std::optional<DeviceChoice> choice_;
  Sampler sampler_;
  Accounts accounts_;
  bool chosen_ = false;
};

// Or a socket or counter would take the number of a closed stream, and get its messages.
void fill_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

Result<> export_metrics(const ServeCommand& command) {
  fill_standard_streams();
  // Each thread's own arena would keep the memory of the last page that it rendered.
  ::mallopt(M_ARENA_MAX, 1);
  auto owners = OwnerMap::open(command.owners);
  if (!owners) return fail(owners.error());
  catch_stop_signals();
  const auto sysman = open_driver(command.backend, /*exact=*/setting(power_variable, "").empty());
  if (!sysman) return fail(sysman.error());

  const auto board = std::make_shared<Board>();
  const auto address =
      start_http(command.listen.value_or(ListenAddress{}), [board] { return board->page(); });
  if (!address) return fail(address.error());

  Collector collector{*sysman, command.device, std::move(*owners)};
  board->publish(collector.next());
  std::fprintf(stderr, "zes-top: serving http://%s/metrics\n", address->str().c_str());

  std::string map_warning;
  auto due = std::chrono::steady_clock::now() + command.interval;
  while (sleep_until(due, Reader::none)) {
    auto snapshot = collector.next();
    due = next_deadline(due, std::chrono::steady_clock::now(), command.interval);
    auto map_problem = snapshot.sample.map_problem;
    board->publish(std::move(snapshot));
    warn_of_map(map_problem, map_warning);
  }
  return {};
}

}  // namespace
}  // namespace serve

int run(const ServeCommand& command) {
  const auto result = serve::export_metrics(command);
  if (!result) return report(result.error());
  std::_Exit(0);
}

}  // namespace zes::top
