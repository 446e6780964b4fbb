#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <utility>

#include "support/setting.hpp"
#include "support/text.hpp"
#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/loop.hpp"
#include "zes-top/history/keeper.hpp"
#include "zes-top/os/descriptors.hpp"
#include "zes-top/os/privileges.hpp"
#include "zes-top/os/systemd.hpp"
#include "zes-top/output/metrics.hpp"
#include "zes-top/publish/http.hpp"
#include "zes-top/publish/publisher.hpp"
#include "zes-top/source/live_source.hpp"

namespace zes::top {
namespace {

// Where the sampling loop and the scrapes meet. A sample is completed and rendered at most once, by
// the first scrape that wants it, and `post` never waits for that.
class MetricsCache {
 public:
  void post(Sample outline) {
    auto latest = std::make_shared<const Sample>(std::move(outline));
    const std::scoped_lock lock{mutex_};
    accounts_.post(*latest, Clock::now());
    latest_.swap(latest);
  }

  std::shared_ptr<const std::string> page() {
    std::unique_lock lock{mutex_};
    if (rendered_.lock() == latest_) return page_;
    const auto outline = latest_;
    const auto totals = accounts_.totals(*outline);
    lock.unlock();
    page_ = std::make_shared<std::string>(metrics_page(with_shares(*outline), totals));
    rendered_ = outline;
    return page_;
  }

 private:
  std::mutex mutex_;
  Accounts accounts_;
  std::shared_ptr<const Sample> latest_;

  // Of the scrapes' thread.
  std::weak_ptr<const Sample> rendered_;
  std::shared_ptr<const std::string> page_;
};

void say(const std::string& text) {
  std::fprintf(stderr, "zes-top: %s\n", printable(text).c_str());
}

// A unit may ask to publish the host at the very path from which it reads the sampler.
Result<std::vector<Publication>> parse_publications(const ServeCommand& command,
                                                    const std::string& backend) {
  std::vector<Publication> publications;
  for (const auto& text : command.publish) {
    auto publication = Publication::parse(text);
    if (!publication) return fail(publication.error());
    if (publication->is_of_whole_host() && backend == "relay:" + publication->path.string()) {
      say(text + " is what this reads, so it is left to its publisher");
    } else {
      publications.push_back(std::move(*publication));
    }
  }
  return publications;
}

// The stream of a VF has little but its activity.
Extras extras_for(const ServeCommand& command, const std::vector<Publication>& publications) {
  if (std::ranges::any_of(publications, &Publication::is_of_whole_host))
    return {.holders = true, .all_settings = true};
  const bool metrics = command.listen || command.history;
  const bool holders =
      std::ranges::count(publications, Medium::owner_socket, &Publication::medium) != 0;
  return {.sensors = metrics,
          .entitlement = metrics,
          .processes = metrics,
          .holders = holders,
          .all_settings = command.history.has_value()};
}

}  // namespace

Result<> run(const ServeCommand& command) {
  fill_standard_streams();
  // The HTTP thread's own arena would keep the memory of the last page that it rendered.
  ::mallopt(M_ARENA_MAX, 1);
  const auto backend = command.backend.value_or(setting(backend_variable));
  // An old drop-in may still grant them to the exporter.
  if (command.listen && backend.starts_with("relay:")) {
    if (auto dropped = drop_measuring_rights(); !dropped) return dropped;
  }
  if (command.history && is_privileged()) {
    return fail(Cause::invalid, "a setuid or file-capability zes-top keeps no history",
                "use the service, or sudo");
  }
  const auto publications = parse_publications(command, backend);
  if (!publications) return fail(publications.error());
  const auto source = LiveSource::open(
      command.backend, command.owners, IdleCards::awake_unless_set,
      {command.device, command.interval, extras_for(command, *publications), /*unattended=*/true});
  if (!source) return fail(source.error());
  catch_stop_signals();
  auto publisher = Publisher::open(*publications);
  if (!publisher) return fail(publisher.error());
  MetricsCache metrics;
  Result<std::unique_ptr<HttpServer>> http;
  if (command.listen)
    http = HttpServer::start(*command.listen, command.tls, [&] { return metrics.page(); });
  if (!http) return fail(http.error());

  (*source)->give_outlines();
  const auto first = *(*source)->next().value();
  if (auto started = publisher->start(first.snapshot); !started) return started;
  std::optional<HistoryKeeper> history;
  if (command.history) history.emplace(*command.history).post({first.snapshot});
  metrics.post(first);
  for (const auto& publication : *publications) say("publishing " + publication.text);
  if (*http) say("serving " + (*http)->url());
  tell_systemd_ready();

  auto map_warning = owner_map_warning();
  auto wake = Wake::due;
  const auto pass_on = [&](Sample sample) {
    if (wake == Wake::early) {
      publisher->greet(*sample.snapshot);
      return true;
    }
    auto line = publisher->publish(sample.snapshot);
    if (history) {
      history->post({sample.snapshot, std::move(line)});
      sample.history_problem = history->problem();
    }
    const auto map_problem = sample.map_problem;
    if (*http) metrics.post(std::move(sample));
    map_warning.update(map_problem);
    return true;
  };
  return run_loop(**source, {command.interval}, pass_on,
                  [&](const Beat& beat) { return wake = publisher->serve_until(beat.due()); });
}

}  // namespace zes::top
