#include "zes-top/history/digests.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <tuple>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "snapshot/codec.hpp"
#include "support/text.hpp"
#include "zes-top/history/compression.hpp"

// A cache is a zstd frame, for its checksum, of five lines: a key, the first and the last snapshot,
// and the sums by owners and by clients.
namespace zes::top {
namespace {

using Json = nlohmann::json;

// A file's last bytes are the checksum of its last frame. A new layout takes a new word.
std::string key_of(const Path& file) {
  const UniqueFd fd{::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status {};
  std::array<unsigned char, 16> tail{};
  if (!fd || ::fstat(fd.get(), &status) != 0 ||
      ::pread(fd.get(), tail.data(), tail.size(), status.st_size - std::ssize(tail)) <= 0) {
    return {};
  }
  return fmt::format("sums-1 {} {:02x}", status.st_size, fmt::join(tail, ""));
}

WallTime time_in(const Json& count) {
  return WallTime{WallTime::duration{count.get<std::int64_t>()}};
}
std::int64_t count_of(WallTime time) { return time.time_since_epoch().count(); }

Json json_of(const Tally& tally) {
  return {tally.busy_us, tally.peaks, tally.vf_us, tally.quota_gib_us};
}
Tally tally_in(const Json& json) { return {json.at(0), json.at(1), json.at(2), json.at(3)}; }

Json json_of(const Coverage& coverage) { return {coverage.time_us, coverage.engine_time_us}; }
Coverage coverage_in(const Json& json) { return {json.at(0), json.at(1)}; }

Json json_of(const CardSums& card) {
  Json json{{"address", card.identity.address.str()},
            {"name", card.identity.name},
            {"driver", card.identity.driver},
            {"of_engines", json_of(card.of_engines)},
            {"of_owners", json_of(card.of_owners)},
            {"unowned", json_of(card.unowned)},
            {"total", json_of(card.total)}};
  if (card.reason) json["reason"] = card.reason->reason;
  for (const auto& engine : card.identity.engines) json["engines"].push_back(engine.label());
  for (const auto& [owner, tally] : card.owners) {
    json["owners"].push_back({owner.kind, owner.name, owner.title, json_of(tally)});
  }
  return json;
}

PciAddress address_in(const Json& json) {
  return PciAddress::parse(json.get<std::string>()).value_or(PciAddress{});
}

CardSums card_in(Json& json) {
  const auto text = [](const Json& value) { return printable(value.get<std::string>()); };
  CardSums card{.identity = {address_in(json["address"]), text(json["name"]), text(json["driver"])},
                .of_engines = coverage_in(json["of_engines"]),
                .of_owners = coverage_in(json["of_owners"]),
                .unowned = tally_in(json["unowned"]),
                .total = tally_in(json["total"])};
  if (json.contains("reason")) card.reason = Error{Cause::unavailable, text(json["reason"])};
  for (const auto& engine : json["engines"]) {
    card.identity.engines.push_back(EngineId::parse(text(engine)).value_or(EngineId{}));
  }
  for (const auto& row : json["owners"]) {
    card.owners[{text(row.at(0)), text(row.at(1)), text(row.at(2))}] = tally_in(row.at(3));
  }
  return card;
}

std::string line_of(const Digest& digest) {
  Json json;
  for (const auto& [name, stretch] : digest.sums.streams) {
    json["streams"].push_back(
        {name, count_of(stretch.first), count_of(stretch.last), stretch.elapsed_us});
  }
  for (const auto& [key, card] : digest.sums.cards) json["cards"].push_back(json_of(card));
  for (const auto& [address, points] : digest.traces) {
    for (const auto& [time, work_us, owners] : points) {
      json["traces"].push_back({address.str(), count_of(time), work_us, owners});
    }
  }
  json["simulated"] = digest.sums.simulated;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

void read_sums(std::string_view line, Digest& digest) {
  auto json = Json::parse(line);
  auto& sums = digest.sums;
  sums.backend = digest.first->backend;
  sums.simulated = json["simulated"];
  for (const auto& row : json["streams"]) {
    sums.streams[row.at(0)] = {time_in(row.at(1)), time_in(row.at(2)), row.at(3)};
  }
  for (auto& card : json["cards"])
    sums.cards[{digest.first->host, address_in(card["address"])}] = card_in(card);
  for (const auto& row : json["traces"]) {
    digest.traces[address_in(row.at(0))].push_back({time_in(row.at(1)), row.at(2), row.at(3)});
  }
}

}  // namespace

bool Digester::fits(const Snapshot& snapshot) const {
  return !first_ || (snapshot.stream == last_->stream && snapshot.host == last_->host &&
                     snapshot.elapsed > last_->elapsed && snapshot.time >= last_->time &&
                     snapshot.time < HistoryName{first_->time}.latest());
}

void Digester::add(const SharedSnapshot& snapshot) {
  if (!first_) first_ = snapshot;
  last_ = snapshot;
  for (auto& book : books_) book.add(snapshot);
}

void Digester::save(const Path& file, const std::string& key) const {
  if (!first_) return;
  Compressor packer;
  packer.add((key.empty() ? key_of(file) : key) + '\n' + encode(*first_) + encode(*last_));
  for (const auto& book : books_) packer.add(line_of(book.digest(first_)));
  const auto path = digest_path(file);
  ::mkdir(path.parent_path().c_str(), 0777);
  std::ignore = replace_whole(path, packer.take_frame(), /*durable=*/false);
}

std::optional<Digest> load_digest(const Path& file, Billed billed) {
  const auto text =
      unpack_frame(read_whole(digest_path(file)).value_or(""), 4 * max_line_bytes).value_or("");
  std::string_view rest = text;
  if (rest.empty() || take_field(rest, '\n') != key_of(file)) return std::nullopt;
  auto first = decode(take_field(rest, '\n'));
  auto last = decode(take_field(rest, '\n'));
  if (!first || !last) return std::nullopt;
  Digest digest{std::make_shared<Snapshot>(std::move(*first)),
                std::make_shared<Snapshot>(std::move(*last))};
  if (billed == Billed::clients) take_field(rest, '\n');
  try {
    read_sums(take_field(rest, '\n'), digest);
  } catch (const Json::exception&) {
    return std::nullopt;
  }
  return digest;
}

void rebuild_digest(const Path& file) {
  const auto key = key_of(file);
  const auto is_whole = [](const std::string& bytes) {
    return whole_frames(bytes) == bytes.size();
  };
  auto recording = open_recording(file);
  if (!recording || !read_whole(file).map(is_whole).value_or(false)) return;
  Digester digester;
  auto read = recording->next();
  for (; read && read->has_value(); read = recording->next()) {
    const auto snapshot = std::make_shared<Snapshot>(std::move(*read).value_or(Snapshot{}));
    if (!digester.fits(*snapshot)) return;
    digester.add(snapshot);
  }
  if (read && recording->skipped() == 0) digester.save(file, key);
}

Path digest_path(const Path& file) { return file.parent_path() / ".sums" / file.stem().stem(); }

}  // namespace zes::top
