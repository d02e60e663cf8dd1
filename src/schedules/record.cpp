#include "schedules/record.hpp"

namespace waybill::schedules {
namespace {

constexpr Bytes record_prefix = "schedule ";

std::optional<Time> time_in(const json::value& object, Bytes key) {
  const json::value& value = object.at(key);
  return value.is_null() ? std::nullopt : std::optional(Time(Duration(value.as_int64())));
}

}  // namespace

Record Record::of(const engine::Context& context, Bytes schedule) {
  const Bytes note = context.ledger.find(fmt::format("{}{}", record_prefix, schedule));
  if (note.empty()) {
    return {};
  }
  const json::value saved = parse_own_json(note);
  const json::value& run = saved.at("last");
  Run last{.started = time_in(run, "started_at").value(),
           .finished = time_in(run, "finished_at").value(),
           .figures = run.at("figures").as_object()};
  if (const json::string* error = run.at("error").if_string()) {
    last.error = *error;
  }
  return {std::move(last), time_in(saved, "succeeded_at"), time_in(saved, "failing_since")};
}

void Record::save(engine::Context& context, Bytes schedule) const {
  context.ledger.put(fmt::format("{}{}", record_prefix, schedule), serialize_json(to_json()));
  context.store.journal().demand_sync();
}

void Record::forget_others(engine::Context& context, const std::vector<std::string>& schedules) {
  std::vector<std::string> gone;
  for (const auto& [key, note] : context.ledger.under(record_prefix)) {
    if (std::ranges::count(schedules, key.substr(record_prefix.size())) == 0) {
      gone.push_back(key);
    }
  }
  for (const std::string& key : gone) {
    context.ledger.erase(key);
  }
}

json::object Record::to_json() const {
  json::object all{{"last", nullptr},
                   {"succeeded_at", time_or_null(succeeded)},
                   {"failing_since", time_or_null(failing_since)}};
  if (last) {
    all["last"] = {{"started_at", time_or_null(last->started)},
                   {"finished_at", time_or_null(last->finished)},
                   {"error", last->error ? json::value(*last->error) : json::value()},
                   {"figures", last->figures}};
  }
  return all;
}

std::vector<Failing> failing_schedules(engine::Engine& engine) {
  std::vector<Failing> failing;
  for (const definitions::Item& item : definitions::all_schedules(engine)) {
    const definitions::Schedule schedule = definitions::schedule_of(item);
    const Record record = Record::of(engine.context(), schedule.name);
    if (schedule.is_enabled && record.failing_since) {
      failing.push_back({schedule.name, schedule.does == definitions::Schedule::Does::backup,
                         *record.failing_since, record.last.value().error.value()});
    }
  }
  return failing;
}

}  // namespace waybill::schedules
