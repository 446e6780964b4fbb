#include "zes-top/screen/model.hpp"

#include <algorithm>

#include "support/text.hpp"
#include "zes-top/os/beat.hpp"
#include "zes-top/screen/verdict.hpp"

namespace zes::top::screen {
namespace {

constexpr std::array order_names{"number", "load", "share", "name", "memory"};
constexpr std::array intervals_ms{100, 250, 500, 1000, 2000, 5000, 10'000, 30'000, 60'000};
constexpr std::size_t max_filter_bytes = 64;
constexpr int page_rows = 10;
constexpr int all_rows = 1 << 20;

std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return text;
}

bool matches(const std::string& text, const std::string& filter) {
  return lower_case(text).find(lower_case(filter)) != std::string::npos;
}

std::string searched_text(const FunctionSample& row) {
  const auto& function = row.identity;
  return function_title(function) + '\n' + function_name(function) + '\n' +
         (function.address ? function.address->str() : "");
}

std::string searched_text(const ProcessSample& row) {
  return std::to_string(row.pid) + '\n' + row.name + '\n' + (row.owner ? row.owner->label() : "");
}

// Rows sort by this, the lowest first.
using Rank = std::pair<double, std::string>;

Rank rank_of(const FunctionSample& function, Order order) {
  const auto& owner = function.identity.owner;
  switch (order) {
    case Order::load: return {-peak(function.busy), {}};
    case Order::share: return {-entitlement_use(function).value_or(-1), {}};
    case Order::name: return owner ? Rank{0, lower_case(owner->label())} : Rank{1, {}};
    case Order::memory:
      return {-static_cast<double>(function.profile.vram_quota_bytes.value_or(0)), {}};
    default: return {};
  }
}

Rank rank_of(const ProcessSample& process, Order order) {
  if (process.pid == 0) return {1, {}};  // the rest
  if (order == Order::name) return {0, lower_case(process.name)};
  if (order == Order::memory) return {-static_cast<double>(process.memory_bytes.value_or(0)), {}};
  double load = 0;
  for (const auto& [engine_class, share] : process.busy) load = std::max(load, share.value_or(0));
  return {-load, {}};
}

template <typename Row>
std::vector<const Row*> filtered_and_sorted(const Model& model, const std::vector<Row>& all) {
  std::vector<std::pair<Rank, const Row*>> ranked;
  ranked.reserve(all.size());
  for (const auto& row : all) {
    if (!model.filter.empty() && !matches(searched_text(row), model.filter)) continue;
    ranked.emplace_back(rank_of(row, model.order), &row);
  }
  if (!std::ranges::is_sorted(ranked)) std::ranges::sort(ranked);
  std::vector<const Row*> rows;
  rows.reserve(ranked.size());
  for (const auto& [rank, row] : ranked) rows.push_back(row);
  return rows;
}

template <typename Rows, typename Test>
std::size_t index_of(const Rows& rows, Test test) {
  const auto found = std::ranges::find_if(rows, test);
  return found == rows.end() ? 0 : found - rows.begin();
}

std::size_t stepped(std::size_t place, int step, std::size_t count) {
  return std::max(0, std::min(static_cast<int>(place) + step, static_cast<int>(count) - 1));
}

void move_row(Model& model, int step) {
  if (model.in_processes) {
    const auto rows = model.processes();
    if (!rows.empty()) model.pid = rows[stepped(model.row_in(rows), step, rows.size())]->pid;
  } else if (const auto rows = model.functions(); !rows.empty()) {
    model.function = rows[stepped(model.row_in(rows), step, rows.size())]->identity.number;
  }
}

void move_card(Model& model, int step) {
  if (model.device() == nullptr) return;
  const auto& devices = model.sample->devices;
  model.card = devices[stepped(model.card_row(), step, devices.size())].identity.address;
  model.first_engine = 0;
}

void move_engines(Model& model, int step) {
  if (model.device() == nullptr || !model.engines) return;
  model.first_engine = stepped(model.first_engine, step, model.device()->identity.engines.size());
}

// Goes round the marked functions of all cards.
void select_next_mark(Model& model) {
  if (!model.sample) return;
  std::vector<std::pair<PciAddress, std::uint32_t>> marked;
  for (const auto& device : model.sample->devices) {
    for (const auto& function : device.functions) {
      if (function.mark) marked.emplace_back(device.identity.address, function.identity.number);
    }
  }
  if (marked.empty()) return;
  const std::pair here{model.card, model.function};
  std::tie(model.card, model.function) =
      marked[index_of(marked, [&](const auto& place) { return place > here; })];
  model.in_processes = false;
  model.filter.clear();
}

// The last row has what the processes leave of the card's load.
std::vector<ProcessSample> group_by_owner(const DeviceSample& device) {
  std::vector<ProcessSample> rows;
  if (!device.processes) return rows;
  ProcessSample rest{.name = "no client", .busy = by_class(device.identity.engines, device.busy)};
  for (const auto& process : *device.processes) {
    const auto owner = payer_of(process.owner, process.name);
    auto row = std::ranges::find(rows, owner, &ProcessSample::owner);
    if (row == rows.end()) row = rows.insert(row, {.pid = process.pid, .owner = owner});
    if (row->name.find(process.name) == std::string::npos)
      row->name += (row->name.empty() ? "" : " ") + process.name;
    if (process.memory_bytes)
      row->memory_bytes = row->memory_bytes.value_or(0) + *process.memory_bytes;
    add_known(row->busy, process.busy);
    for (auto& [engine_class, left] : rest.busy) {
      const auto share = find_share(process.busy, engine_class);
      if (left && share) left = std::max(0.0, *left - share->value_or(0));
    }
  }
  if (!rest.busy.empty()) rows.push_back(std::move(rest));
  return rows;
}

void step_interval(Model& model, bool longer) {
  const auto now = model.interval.count();
  for (const int choice : intervals_ms) {
    if (longer ? choice > now : choice < now) model.interval = std::chrono::milliseconds{choice};
    if (longer && choice > now) break;
  }
}

// Leaves a card on which nothing matches for the first on which something does.
void follow_filter(Model& model) {
  const auto has_match = [&](const DeviceSample& card) {
    return !filtered_and_sorted(model, card.functions).empty() ||
           (card.processes && !filtered_and_sorted(model, *card.processes).empty());
  };
  if (model.filter.empty() || model.device() == nullptr || has_match(*model.device())) return;
  const auto& cards = model.sample->devices;
  if (const auto found = std::ranges::find_if(cards, has_match); found != cards.end()) {
    model.card = found->identity.address;
    model.first_engine = 0;
  }
}

void type_filter(Model& model, Key pressed) {
  auto& filter = model.filter;
  if (pressed == key::escape) filter.clear();
  if (pressed == key::escape || pressed == '\n') {
    model.typing = false;
  } else if (pressed == key::backspace && !filter.empty()) {
    filter.resize(utf8_prefix(filter, filter.size() - 1).size());
  } else if (pressed >= ' ' && pressed < key::up && filter.size() < max_filter_bytes) {
    filter += static_cast<char>(pressed);
  }
}

void run_key(Model& model, Key pressed) {
  switch (pressed) {
    case key::up:
    case 'k': return move_row(model, -1);
    case key::down:
    case 'j': return move_row(model, 1);
    case key::page_up: return move_row(model, -page_rows);
    case key::page_down: return move_row(model, page_rows);
    case key::home: return move_row(model, -all_rows);
    case key::end: return move_row(model, all_rows);
    case key::left: return move_card(model, -1);
    case key::right: return move_card(model, 1);
    case '<': return move_engines(model, -1);
    case '>': return move_engines(model, 1);
    case 'm': return select_next_mark(model);
    case '+':
    case '=': return step_interval(model, true);
    case '-': return step_interval(model, false);
    case '\t': model.in_processes = !model.in_processes; return;
    case 's':
      model.order = static_cast<Order>((static_cast<int>(model.order) + 1) % order_names.size());
      return;
    case '/': model.typing = true; return;
    case key::escape: model.filter.clear(); return;
    case 'o':
      model.by_owner = !model.by_owner;
      model.in_processes = true;
      if (!model.sample) return;
      for (const auto& one : model.sample->devices)
        model.clients[one.identity.address] = group_by_owner(one);
      return;
    case 'e': model.engines = !model.engines; return;
    case 'p':
    case ' ': model.paused = !model.paused; return;
    case 'h':
    case '?': model.help = true; return;
    case 'q': model.quit = true; return;
    default: return;
  }
}

}  // namespace

bool Replay::press(int key) {
  switch (key) {
    case '+':
    case '=': speed = std::min(speed * 2, fastest_replay); return true;
    case '-': speed = std::max(speed / 2, slowest_replay); return true;
    case ',': seek = {Seek::intervals, -1}; return true;
    case '.': seek = {Seek::intervals, 1}; return true;
    case '[': seek = {Seek::intervals, -10}; return true;
    case ']': seek = {Seek::intervals, 10}; return true;
    case '{': seek = {Seek::tenths, -1}; return true;
    case '}': seek = {Seek::tenths, 1}; return true;
    default:
      if (key < '0' || key > '9') return false;
      seek = {Seek::to_tenth, key - '0'};
      return true;
  }
}

void Model::add(Sample next) {
  const bool first = !sample;
  sample = std::move(next);
  for (const auto& one : sample->devices) {
    histories[one.identity.address].add(one, sample->interval);
    focuses[one.identity.address] = find_focus(one, focuses[one.identity.address]);
    if (by_owner) clients[one.identity.address] = group_by_owner(one);
  }
  if (!first || device() == nullptr) return;
  select_next_mark(*this);
  card = most_notable_card(sample->devices, *device()).identity.address;
  if (const auto& focus = focuses.at(card); focus && focus->wait) {
    function = static_cast<std::uint32_t>(focus->function);
  }
}

void Model::press(Key key) {
  if (help) {
    help = false;
  } else if (typing) {
    type_filter(*this, key);
    follow_filter(*this);
  } else if (replay && replay->press(key)) {
    paused = paused || key == ',' || key == '.';
  } else {
    run_key(*this, key);
  }
}

const DeviceSample* Model::device() const {
  return sample && !sample->devices.empty() ? &sample->devices[card_row()] : nullptr;
}

std::vector<const FunctionSample*> Model::functions() const {
  if (device() == nullptr) return {};
  return filtered_and_sorted(*this, device()->functions);
}

std::vector<const ProcessSample*> Model::processes() const {
  if (device() == nullptr || !device()->processes) return {};
  return filtered_and_sorted(
      *this, by_owner ? clients.at(device()->identity.address) : *device()->processes);
}

std::size_t Model::card_row() const {
  return index_of(sample->devices, [&](const auto& row) { return row.identity.address == card; });
}

std::size_t Model::row_in(const std::vector<const FunctionSample*>& rows) const {
  return index_of(rows, [&](const auto* row) { return row->identity.number == function; });
}

std::size_t Model::row_in(const std::vector<const ProcessSample*>& rows) const {
  return index_of(rows, [&](const auto* row) { return row->pid == pid; });
}

std::string_view order_name(Order order) { return order_names.at(static_cast<std::size_t>(order)); }

}  // namespace zes::top::screen
