#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "support/latest.hpp"
#include "support/text.hpp"
#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/loop.hpp"
#include "zes-top/output/metrics.hpp"
#include "zes-top/publish/http.hpp"
#include "zes-top/publish/publisher.hpp"
#include "zes-top/source/live_source.hpp"

namespace zes::top {
namespace {

// Where the sampling loop and the scrapes meet. A sample is rendered at most once, by the first
// scrape that wants it, and `post` never waits for that.
class MetricsCache {
 public:
  void post(Sample sample, std::vector<DeviceTotals> totals) {
    latest_.set(std::make_shared<Input>(std::move(sample), std::move(totals)));
  }

  std::shared_ptr<const std::string> page() {
    const std::scoped_lock lock{rendering_};
    if (auto input = latest_.get(); input != rendered_) {
      page_ = std::make_shared<std::string>(metrics_page(input->first, input->second));
      rendered_ = std::move(input);
    }
    return page_;
  }

 private:
  using Input = std::pair<Sample, std::vector<DeviceTotals>>;

  Latest<Input> latest_;
  std::mutex rendering_;
  std::shared_ptr<const Input> rendered_;
  std::shared_ptr<const std::string> page_;
};

// A socket or counter must not get the number of a closed stderr, and with it our messages.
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

Result<> keep_sampling(const ServeCommand& command, Source& source, Publisher& publisher,
                       MetricsCache& metrics, std::optional<ListenAddress> http) {
  Accounts accounts;
  auto first = *source.next().value();
  if (auto started = publisher.start(*first.snapshot); !started) return started;
  metrics.post(first, accounts.update(first, Clock::now()));
  for (const auto& text : command.publish) {
    std::fprintf(stderr, "zes-top: publishing %s\n", printable(text).c_str());
  }
  if (http) std::fprintf(stderr, "zes-top: serving http://%s/metrics\n", http->str().c_str());

  auto map_warning = owner_map_warning();
  auto wake = Wake::due;
  const auto pass_on = [&](Sample sample) {
    auto totals = accounts.update(sample, Clock::now());
    if (wake == Wake::early) {
      publisher.greet(*sample.snapshot);
      return true;
    }
    publisher.publish(*sample.snapshot);
    const auto map_problem = sample.map_problem;
    metrics.post(std::move(sample), std::move(totals));
    map_warning.update(map_problem);
    return true;
  };
  return run_loop(source, {command.interval}, pass_on,
                  [&](const Beat& beat) { return wake = publisher.serve_until(beat.due()); });
}

Result<> serve_until_stopped(const ServeCommand& command) {
  fill_standard_streams();
  // Each thread's own arena would keep the memory of the last page that it rendered.
  ::mallopt(M_ARENA_MAX, 1);
  const auto publications = parse_publications(command.publish);
  if (!publications) return fail(publications.error());
  const auto source = LiveSource::open(
      command.backend, command.owners, IdleCards::awake_unless_set,
      {command.device, command.interval, extras_for(command, *publications), /*unattended=*/true});
  if (!source) return fail(source.error());
  catch_stop_signals();
  auto publisher = Publisher::open(*publications);
  if (!publisher) return fail(publisher.error());

  const auto metrics = std::make_shared<MetricsCache>();
  std::optional<ListenAddress> http;
  if (command.listen) {
    const auto address = start_http(*command.listen, [metrics] { return metrics->page(); });
    if (!address) return fail(address.error());
    http = *address;
  }
  return keep_sampling(command, **source, *publisher, *metrics, http);
}

}  // namespace

// The HTTP threads are never joined, so no static destructor may run.
Result<> run(const ServeCommand& command) {
  const auto result = serve_until_stopped(command);
  std::_Exit(result ? 0 : report(result.error()));
}

}  // namespace zes::top
