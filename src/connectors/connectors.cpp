#include "connectors/connectors.hpp"

#include <set>

#include "connectors/feed.hpp"
#include "connectors/rules.hpp"
#include "connectors/verdicts.hpp"

namespace waybill::connectors {
namespace {

// For a kind that another version has stored.
class Unknown final : public bus::Recipient {
 public:
  explicit Unknown(Clock& clock) : verdicts_(clock) {}

  void deliver(const Message& /*message*/, MessageId /*id*/, Done done) override {
    verdicts_.give(std::move(done),
                   failed(bus::Verdict::Is::unreachable, "this version lacks its connector"));
  }

 private:
  Verdicts verdicts_;
};

json::object describe_recipient(const bus::Progress& progress, Bytes kind) {
  const Bytes calm = progress.last_delivery ? "ok" : "starting";
  return {{"role", "recipient"},
          {"kind", kind},
          {"name", kind},
          {"state", progress.unreachable_since ? "failing" : calm},
          {"cause", progress.cause},
          {"since", time_or_null(progress.unreachable_since)},
          {"last_success", time_or_null(progress.last_delivery)}};
}

}  // namespace

Result<> check_connectors(const json::object& system, const Settings& local) {
  const json::value keys = system;
  Form form(keys);
  definitions::Item item;
  const Rules rules(local);
  rules.read(form, item);
  WAYBILL_TRY(form.finish(false));
  return rules.check(item, nullptr);
}

Connectors::Connectors(bus::Bus& bus, Settings settings)
    : bus_(bus), settings_(std::move(settings)), rules_(std::make_unique<Rules>(settings_)) {
  bus.connectors = this;
  definitions::connector_rules() = rules_.get();
}

Connectors::~Connectors() {
  definitions::connector_rules() = nullptr;
  bus_.connectors = nullptr;
}

bool Connectors::end_turn() {
  const uint64_t version = bus_.engine().shelf().version();
  if (!bus_.engine().context().stopping && std::exchange(version_, version) != version) {
    follow_definitions();
  }
  return std::exchange(has_worked_, false);
}

bool Connectors::restart_sources(Bytes address) {
  version_.reset();
  return feeds_.erase(std::string(address)) > 0;
}

void Connectors::follow_definitions() {
  auto former = std::exchange(feeds_, {});
  std::vector<std::pair<std::string, json::object>> to_start;
  for (const bus::System& system : bus_.directory().systems()) {
    json::array sources = system.sources;
    if (!system.publication.empty()) {
      sources.push_back(as_source(system.publication));
    }
    for (const json::value& source : sources) {
      auto& running = former[system.address];
      const auto same = std::ranges::find_if(
          running, [&](const auto& feed) { return feed && feed->definition() == source; });
      if (same != running.end()) {
        feeds_[system.address].push_back(std::move(*same));
      } else if (kind_in(source.as_object()) != nullptr) {
        to_start.emplace_back(system.address, source.as_object());
      }
    }
  }
  former.clear();  // so that no two take from one place
  for (auto& [system, source] : to_start) {
    feeds_[system].push_back(
        std::make_unique<Feed>(bus_, settings_, system, std::move(source), has_worked_));
  }

  std::set<Bytes> in_use;
  for (const auto& feed : feeds_ | std::views::values | std::views::join) {
    in_use.insert({feed->subject(), feed->cursor_key()});
  }
  for (const std::string& subject : bus_.alerts().subjects_of(failing_alert)) {
    if (!in_use.contains(subject)) {
      bus_.alerts().resolve(failing_alert, subject);
      has_worked_ = true;
    }
  }
  engine::Ledger& ledger = bus_.engine().context().ledger;
  const auto cursors = ledger.under(cursor_prefix);
  for (const auto& [key, cursor] : engine::Ledger::Notes(cursors.begin(), cursors.end())) {
    if (!in_use.contains(key)) {
      ledger.erase(key);
      has_worked_ = true;
    }
  }
}

std::pair<std::unique_ptr<bus::Recipient>, definitions::Pace> Connectors::make_recipient(
    const bus::System& system) {
  const Kind* kind = kind_in(system.recipient);
  if (kind == nullptr) {
    return {std::make_unique<Unknown>(bus_.engine().context().clock), definitions::Pace()};
  }
  const json::object& settings = system.recipient.at(kind->name).as_object();
  return {kind->make_recipient({bus_, settings_, system.address, settings}),
          definitions::pace_in(settings)};
}

json::array Connectors::describe(const bus::System& system) const {
  json::array all;
  if (const auto progress = bus_.progress_of(system.address);
      progress && !system.recipient.empty()) {
    all.push_back(describe_recipient(*progress, system.recipient.begin()->key()));
  }
  if (const auto found = feeds_.find(system.address); found != feeds_.end()) {
    for (const auto& feed : found->second) {
      all.push_back(feed->describe());
    }
  }
  std::ranges::sort(all, {}, [](const json::value& one) {
    return std::pair(Bytes(one.at("role").as_string()), Bytes(one.at("name").as_string()));
  });
  return all;
}

json::object Connectors::describe_publication(const bus::System& system) const {
  for (const json::value& status : describe(system)) {
    if (status.at("kind") == "publication") {
      return {{"publication", status.at("publication")}, {"system", status.at("system")}};
    }
  }
  return {{"publication", {{"state", "none"}, {"cause", ""}}},
          {"system", {{"state", "unknown"}, {"cause", ""}}}};
}

}  // namespace waybill::connectors
