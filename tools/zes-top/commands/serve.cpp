#include "zes-top/commands/commands.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "support/latest.hpp"
#include "support/setting.hpp"
#include "support/text.hpp"
#include "zes-top/commands/monitor.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/output/metrics.hpp"
#include "zes-top/publish/http.hpp"
#include "zes-top/publish/publisher.hpp"
#include "zes-top/source/library_path.hpp"
#include "zes-top/source/sampler.hpp"
#include "zes-top/source/snapshots.hpp"

namespace zes::top {
namespace {

// Where the sampling loop and the scrapes meet. A report is rendered at most once, by the first
// scrape that wants it, and `post` never waits for that.
class Board {
 public:
  void post(Report report) { latest_.set(std::make_shared<Report>(std::move(report))); }

  std::shared_ptr<const std::string> page() {
    const std::scoped_lock lock{rendering_};
    if (auto report = latest_.get(); report != rendered_) {
      page_ = std::make_shared<std::string>(metrics_page(*report));
      rendered_ = std::move(report);
    }
    return page_;
  }

 private:
  Latest<Report> latest_;
  std::mutex rendering_;
  std::shared_ptr<const Report> rendered_;
  std::shared_ptr<const std::string> page_;
};

// Takes samples, also while there is no device to take them of.
class Collector {
 public:
  Collector(const Sysman& sysman, const ServeCommand& command, Extras extras, OwnerMap owners)
      : sysman_{sysman},
        choice_{command.device},
        sampler_{sysman, extras, std::move(owners)},
        snapshots_{command.interval} {}

  Report next() {
    if (!chosen_) {
      if (const auto chosen = sampler_.choose(choice_); !chosen)
        return without_device(chosen.error());
      chosen_ = true;
    }
    Report report{.sample = sampler_.next()};
    report.totals =
        accounts_.update(report.sample, sampler_.readings(), std::chrono::steady_clock::now());
    return report;
  }

  // These two are for the latest report.
  std::vector<const DeviceReading*> readings() const { return sampler_.readings(); }
  Snapshot snapshot(const Report& report) {
    auto snapshot = snapshots_.make(report.sample, readings());
    snapshot.absence = report.absence;
    return snapshot;
  }

 private:
  // The remedy is for someone at a terminal.
  Report without_device(const Error& error) const {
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
  SnapshotMaker snapshots_;
  bool chosen_ = false;
};

// Or a socket or counter would take the number of a closed stream, and get its messages.
void fill_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

Result<std::vector<Publication>> parse_publications(const std::vector<std::string>& texts) {
  std::vector<Publication> publications;
  for (const auto& text : texts) {
    auto publication = Publication::parse(text);
    if (!publication) return fail(publication.error());
    publications.push_back(std::move(*publication));
  }
  return publications;
}

// Metrics have no processes, and the stream of a VF has little but its activity.
Extras extras_for(const ServeCommand& command, const std::vector<Publication>& publications) {
  if (std::ranges::any_of(publications, [](const auto& one) { return !one.vf; })) return {};
  const bool metrics = command.listen.has_value();
  return {.sensors = metrics, .entitlement = metrics, .processes = false};
}

void keep_sampling(const ServeCommand& command, Collector& collector, Board& board,
                   Publisher& publisher) {
  std::string map_warning;
  auto due = std::chrono::steady_clock::now() + command.interval;
  for (auto wake = publisher.serve_until(due); wake != Publisher::Wake::stop;
       wake = publisher.serve_until(due)) {
    auto report = collector.next();
    if (wake == Publisher::Wake::newcomers) {
      publisher.greet(collector.snapshot(report), collector.readings());
      continue;
    }
    due = next_deadline(due, std::chrono::steady_clock::now(), command.interval);
    if (!command.publish.empty())
      publisher.publish(collector.snapshot(report), collector.readings());
    const auto map_problem = report.sample.map_problem;
    board.post(std::move(report));
    warn_of_map(map_problem, map_warning);
  }
}

Result<> serve_until_stopped(const ServeCommand& command) {
  fill_standard_streams();
  // Each thread's own arena would keep the memory of the last page that it rendered.
  ::mallopt(M_ARENA_MAX, 1);
  const auto publications = parse_publications(command.publish);
  if (!publications) return fail(publications.error());
  auto owners = OwnerMap::open(command.owners);
  if (!owners) return fail(owners.error());
  catch_stop_signals();
  const auto sysman = open_driver(command.backend, /*exact=*/setting(power_variable, "").empty());
  if (!sysman) return fail(sysman.error());
  auto publisher = Publisher::open(*publications);
  if (!publisher) return fail(publisher.error());

  const auto board = std::make_shared<Board>();
  std::optional<ListenAddress> http;
  if (command.listen) {
    const auto address = start_http(*command.listen, [board] { return board->page(); });
    if (!address) return fail(address.error());
    http = *address;
  }

  Collector collector{*sysman, command, extras_for(command, *publications), std::move(*owners)};
  auto first = collector.next();
  if (auto started = publisher->start(collector.snapshot(first), collector.readings()); !started) {
    return started;
  }
  board->post(std::move(first));
  for (const auto& text : command.publish) {
    std::fprintf(stderr, "zes-top: publishing %s\n", printable(text).c_str());
  }
  if (http) std::fprintf(stderr, "zes-top: serving http://%s/metrics\n", http->str().c_str());

  keep_sampling(command, collector, *board, *publisher);
  return {};
}

}  // namespace

// The HTTP threads are never joined, so no static destructor may run.
int run(const ServeCommand& command) {
  const auto result = serve_until_stopped(command);
  std::_Exit(result ? 0 : report(result.error()));
}

}  // namespace zes::top
