#include "schedules/scheduler.hpp"

#include "backup/taking.hpp"
#include "base/log.hpp"
#include "base/quantities.hpp"
#include "schedules/record.hpp"
#include "schedules/timetable.hpp"

namespace waybill::schedules {
namespace {

// The time of day may jump, so no timer is set for longer.
constexpr Duration look_interval = 1s;
constexpr Duration retry_after = 15min;
// Each keeps deleted data from being freed.
constexpr size_t most_downloads = 2;

backup::Task<> download(const backup::Source& source, net::HttpCall& http, bool& has_begun) {
  auto running = backup::Taking::run(source, [&](backup::Taking& taking) {
    has_begun = true;
    return backup::send(taking, http);
  });
  const auto taken = co_await running;
  WAYBILL_CO_TRY(taken);
  log_info("a backup of {} has been sent to {}", format_size(taken->size),
           http.request().peer.text());
  co_return {};
}

}  // namespace

Scheduler::Scheduler(Duties duties)
    : duties_(std::move(duties)), timer_(context().clock, [this] { tick(); }) {
  timer_.start(look_interval);
}

void Scheduler::tick() {
  timer_.start(look_interval);
  follow_definitions();
  // A node that is not sure of its lease leaves the run to whoever has the journal next.
  if (!context().is_flowing()) {
    return;
  }
  for (const auto& [name, planned] : planned_) {
    if (planned.next && *planned.next <= context().clock.now() && !running_.contains(name)) {
      start(planned.schedule);
    }
  }
}

void Scheduler::follow_definitions() {
  engine::Engine& engine = duties_.source.depot.bus().engine();
  if (std::exchange(definitions_version_, engine.shelf().version()) == engine.shelf().version()) {
    return;
  }
  const auto old = std::exchange(planned_, {});
  for (const definitions::Item& item : definitions::all_schedules(engine)) {
    Planned planned{definitions::schedule_of(item)};
    const std::string name = planned.schedule.name;
    if (const auto same = old.find(name);
        same != old.end() && same->second.schedule == planned.schedule) {
      planned = same->second;
    } else {
      plan(planned);
    }
    planned_.emplace(name, std::move(planned));
  }
  Record::forget_others(context(), keys_of(planned_));
}

// From the last run that ended. So one that was missed or cut off is made up for, once.
void Scheduler::plan(Planned& planned) const {
  const definitions::Schedule& schedule = planned.schedule;
  if (!schedule.is_enabled) {
    return;
  }
  const auto last = Record::of(context(), schedule.name).last;
  const Time now = context().clock.now();
  const Time after = std::min(last ? last->finished : now, now);
  planned.next = next_time(after, schedule.every, schedule.at,
                           duties_.source.depot.bus().settings().time_zone);
  if (last && last->error) {
    planned.next = std::min(*planned.next, after + retry_after);
  }
}

void Scheduler::start(const definitions::Schedule& schedule) {
  running_.emplace(schedule.name, context().clock.now());
  tasks_.start(run(schedule), [](const Result<>& /*result*/) {});
}

backup::Task<> Scheduler::run(definitions::Schedule schedule) {
  const auto figures = co_await duties_.perform(schedule);
  const Time started = running_.extract(schedule.name).mapped();
  const auto planned = planned_.find(schedule.name);
  if (context().stopping || planned == planned_.end()) {
    co_return {};
  }
  Record record = Record::of(context(), schedule.name);
  Record::Run& last = record.last.emplace(Record::Run{started, context().clock.now()});
  if (figures) {
    last.figures = *figures;
    record.succeeded = started;
    record.failing_since.reset();
    log_info("schedule '{}' has run: {}", schedule.name, serialize_json(*figures));
  } else {
    last.error = figures.error().text;
    record.failing_since = record.failing_since.value_or(started);
    log_error("schedule '{}' has failed: {}", schedule.name, figures.error().text);
  }
  record.save(context(), schedule.name);
  plan(planned->second);
  co_return {};
}

Result<> Scheduler::run_now(Bytes name) {
  follow_definitions();
  const auto found = planned_.find(name);
  if (found == planned_.end()) {
    return fail(Errc::not_found, "there is no schedule '{}'", name.substr(0, UINT8_MAX));
  }
  if (running_.contains(name)) {
    return fail(Errc::precondition_failed, "schedule '{}' is running already", name);
  }
  start(found->second.schedule);
  return {};
}

json::object Scheduler::state_of(Bytes name) {
  follow_definitions();
  const Planned& planned = planned_.find(name)->second;
  json::object state = Record::of(context(), name).to_json();
  state["does"] = name_of(planned.schedule.does);
  state["folder"] = nullptr;
  state["running_since"] = nullptr;
  state["next_at"] = time_or_null(planned.next);
  if (const auto running = running_.find(name); running != running_.end()) {
    state["running_since"] = milliseconds_of(running->second);
  }
  if (const auto folder = duties_.folder_for_backups();
      folder && planned.schedule.does == definitions::Schedule::Does::backup &&
      !planned.schedule.s3) {
    state["folder"] = folder->string();
  }
  return state;
}

void Scheduler::send_backup(std::shared_ptr<net::HttpCall> http,
                            std::function<void(const Error&)> refuse) {
  if (downloads_ == most_downloads) {
    refuse({Errc::forced, "two backups are being downloaded already; wait for one to end"});
    return;
  }
  ++downloads_;
  const auto has_begun = std::make_shared<bool>();
  net::HttpCall& call = *http;
  tasks_.start(
      download(duties_.source, call, *has_begun),
      [this, http = std::move(http), has_begun, refuse = std::move(refuse)](const Result<>& sent) {
        --downloads_;
        if (!sent && *has_begun) {
          log_warning("a backup has broken off: {}", sent.error().text);
        } else if (!sent) {
          refuse(sent.error());
        }
      });
}

}  // namespace waybill::schedules
