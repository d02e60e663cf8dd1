// Bulk work on a queue's messages, and editing a parked one.
#include "api/handlers.hpp"
#include "api/message_json.hpp"
#include "api/selections.hpp"
#include "api/view.hpp"
#include "base/text.hpp"

namespace waybill::api {
namespace {

using engine::Action;
using engine::Job;
using engine::Right;

constexpr size_t most_changed_headers = 16 * kib;

constexpr std::array<Bytes, 4> action_names{"count", "replay", "move", "delete"};
constexpr std::array<Bytes, 4> status_names{"running", "done", "failed", "cancelled"};

// In a cluster, the last two digits of a job's id are the number of its journal.
constexpr uint64_t journal_digits = 100;

uint64_t id_of(const Job& job, const Call& call) {
  return call.server().is_in_cluster()
             ? job.id() * journal_digits + std::to_underlying(call.engine().context().home())
             : job.id();
}

uint64_t id_in_path(const Call& call) {
  return parse_number<uint64_t>(call.parameter("id").value()).value_or(0);
}

json::object describe(const Job& job, const Call& call) {
  const Job::Order& order = job.order();
  const engine::Handling& handling = order.handling;
  const Job::Progress& progress = job.progress();
  const auto unless = [](bool is_absent, auto value) {
    return is_absent ? json::value() : json::value(value);
  };
  json::object object{
      {"id", id_of(job, call)},
      {"vhost", order.host},
      {"queue", order.queue},
      {"action", action_names.at(std::to_underlying(handling.action))},
      {"state", state_of(order.selection)},
      {"filter", parse_own_json(order.filter)},
      {"rate", unless(order.rate == 0, order.rate)},
      {"limit", unless(order.limit == INT64_MAX, order.limit)},
      {"user", handling.user},
      {"status", status_names.at(std::to_underlying(progress.status))},
      {"total", order.total},
      {"examined", progress.examined},
      {"processed", progress.processed},
      {"outdated", progress.outdated},
      {"even_outdated", handling.even_outdated},
      {"started_at", milliseconds_of(order.started)},
      {"finished_at", unless(job.is_running(), milliseconds_of(progress.finished))}};
  if (handling.action == Action::move) {
    object[handling.to ? "to" : "to_exchange"] = handling.to.value_or(handling.to_exchange);
  }
  if (handling.routing_key) {
    object["routing_key"] = *handling.routing_key;
  }
  if (!progress.error.empty()) {
    object["error"] = progress.error;
  }
  if (!job.obstacle().empty()) {
    object["waits_because"] = job.obstacle();
  }
  return object;
}

Result<> check_may_publish(const Call& call, Bytes exchange) {
  return call.user().check(Right::write, call.host(), engine::Destination::Kind::exchange,
                           exchange);
}

// A move needs what a publish there would.
Result<> check_target(const Call& call, const engine::Queue& from,
                      const engine::Handling& handling) {
  WAYBILL_TRY(check_may_publish(call, handling.to_exchange));
  if (handling.to) {
    const auto queue = call.host().queue(*handling.to, nullptr);
    if (queue && (*queue)->serves_bus() && !from.serves_bus()) {
      return fault_at(
          "to", {Errc::malformed, fmt::format("{} takes only messages that are on the bus already",
                                              (*queue)->describe())});
    }
    return queue ? Result<>() : fault_at("to", queue.error());
  }
  const auto found = call.host().exchange(handling.to_exchange);
  if (!found) {
    return fault_at("to_exchange", found.error());
  }
  const engine::Exchange& exchange = **found;
  if (exchange.is_bus()) {
    return fault_at(
        "to_exchange",
        {Errc::malformed, "only a system sends to the bus; move the messages to a queue"});
  }
  if (exchange.is_internal()) {
    return fail(Errc::access_refused, "cannot publish to internal {}", exchange.describe());
  }
  // The job would have to ask again for each message's own keys.
  if (exchange.is_topic() && call.user().grants.contains({call.host().name(), exchange.name()})) {
    return fail(Errc::access_refused,
                "user '{}' may use only some routing keys of {}; move the messages to a queue",
                call.user().name, exchange.describe());
  }
  return {};
}

engine::Handling read_handling(const Call& call, Form& form) {
  const auto* action = std::ranges::find(action_names, form.text("action"));
  if (action == action_names.end()) {
    form.complain("action", "must be count, replay, move or delete");
    return {};
  }
  engine::Handling handling{static_cast<Action>(action - action_names.begin()), call.user().name};
  handling.even_outdated = form.flag("even_outdated", false);
  if (handling.action != Action::move) {
    return handling;
  }
  if (form.has("to") == form.has("to_exchange")) {
    form.complain("to", "must name a queue, or else 'to_exchange' an exchange");
  } else if (form.has("to")) {
    handling.to = form.name("to");
  } else {
    const std::string exchange = form.name("to_exchange", "");
    handling.to_exchange = exchange == "amq.default" ? "" : exchange;
    handling.routing_key =
        form.has("routing_key") ? std::optional(form.name("routing_key", "")) : std::nullopt;
  }
  return handling;
}

uint64_t read_positive(Form& form, Bytes key, int64_t fallback) {
  const int64_t value = form.integer(key, fallback);
  if (form.has(key) && value < 1) {
    form.complain(key, "must be at least 1, or be left out");
  }
  return value;
}

Result<Job::Order> read_order(const Call& call) {
  Form form(call.body);
  Job::Order order{.handling = read_handling(call, form),
                   .rate = read_positive(form, "rate", 0),
                   .limit = read_positive(form, "limit", INT64_MAX)};
  const bool replays = order.handling.action == Action::replay;
  const std::string state = form.text("state", replays ? "parked" : "waiting");
  if (state == "in-flight" || (replays && state == "waiting")) {
    form.complain("state", replays ? "must be parked, delayed or original for a replay"
                                   : "cannot be in-flight, since consumers hold those");
  }
  const json::value filter = form.has("filter") ? *form.find("filter") : json::object();
  WAYBILL_TRY(form.finish(true));
  Form fields(filter);
  auto selection = read_selection(call, state, fields);
  WAYBILL_TRY(selection);
  if (const auto read = fields.finish(true); !read) {
    return fault_at("filter", read.error());
  }
  order.selection = std::move(*selection);
  order.filter = serialize_json(filter);
  return order;
}

bool may_see(const Call& call, const Job& job, engine::Role others) {
  return job.order().handling.user == call.user().name || call.user().has_role(others);
}

Result<std::shared_ptr<Job>> job_for(const Call& call) {
  const auto& jobs = call.engine().jobs().all();
  const uint64_t id = id_in_path(call);
  const auto found = jobs.find(call.server().is_in_cluster() ? id / journal_digits : id);
  if (found == jobs.end() || id_of(*found->second, call) != id ||
      !may_see(call, *found->second, engine::Role::monitoring)) {
    return not_found();
  }
  return found->second;
}

// What it says has been done is on disk.
void answer_when_ended(const CallRef& call, const std::shared_ptr<Job>& job, Duration deadline) {
  const engine::Context& context = call->engine().context();
  if (job->is_running() && context.clock.uptime() < deadline && !context.stopping &&
      !call->http().is_abandoned()) {
    call->server().later([=] { answer_when_ended(call, job, deadline); });
  } else if (job->is_running() || context.store.is_full()) {
    call->respond(200, describe(*job, *call));
  } else {
    call->respond_when_synced(200, describe(*job, *call));
  }
}

struct Edit : std::enable_shared_from_this<Edit> {
  void read() {
    const auto queue = queue_for(*call, Right::read);
    if (!queue) {
      call->refuse(queue.error());
      return;
    }
    selection.read(**queue, slice.end, 1, [self = shared_from_this()](storage::Slice next) {
      self->slice = std::move(next);
      self->slice.items.empty() && !self->slice.is_last ? self->read() : self->attempt();
    });
  }

  void attempt() {
    if (const auto tried = apply(); !tried) {
      call->refuse(tried.error());
    }
  }

  Result<> apply() {
    using Step = engine::Handling::Step;
    const auto queue = queue_for(*call, Right::read);
    WAYBILL_TRY(queue);
    engine::Context& context = call->engine().context();
    const auto again = [self = shared_from_this()] { self->attempt(); };
    const auto step = slice.items.empty() ? Step::gone
                                          : handling.apply(context, **queue, Part::parked,
                                                           slice.items.front(), again);
    WAYBILL_TRY(step);
    if (*step == Step::gone || (*step == Step::done && handling.edited == MessageId{})) {
      return fail(Errc::not_found, "there is no parked message with that sequence number");
    }
    if (*step == Step::outdated) {
      return fault_at("even_outdated",
                      {Errc::precondition_failed,
                       "it is outdated: a newer version of its object has come since it was "
                       "parked, so it is replayed only with 'even_outdated'"});
    }
    if (*step == Step::no_room) {
      return fail(Errc::precondition_failed, "{} is full", (*queue)->describe());
    }
    if (*step == Step::no_disk && context.store.is_full()) {
      return fail(Errc::no_space, "the disk is nearly full");
    }
    if (*step == Step::no_disk) {
      call->server().later(again);
    } else if (*step == Step::done) {
      call->audit_note = "edited";
      call->commit(200, {{"sequence", std::to_underlying(handling.edited)},
                         {"original", std::to_underlying(handling.original)}});
    }
    return {};
  }

  CallRef call;
  engine::Selection selection{.part = Part::parked, .all_below = {}};
  engine::Handling handling{Action::edit};
  storage::Slice slice;
};

}  // namespace

engine::Home home_of_job(const Call& call) {
  return static_cast<engine::Home>(id_in_path(call) % journal_digits);
}

Result<> start_job(const CallRef& call) {
  const auto queue = queue_for(*call, Right::read);
  WAYBILL_TRY(queue);
  auto order = read_order(*call);
  WAYBILL_TRY(order);
  if (order->handling.action == Action::move) {
    WAYBILL_TRY(check_target(*call, **queue, order->handling));
  }
  narrow(call, **queue, order->selection,
         [call, order = *order](engine::Selection narrowed) mutable -> Result<> {
           const auto still = queue_for(*call, Right::read);
           WAYBILL_TRY(still);
           order.selection = std::move(narrowed);
           const auto job = call->engine().jobs().add(**still, std::move(order));
           WAYBILL_TRY(job);
           json::object answer = describe(**job, *call);
           const Job::Order& given = (*job)->order();
           call->audit_note = fmt::format("job {}: {} {} messages, filter {}", id_of(**job, *call),
                                          text_at(answer, "action"), state_of(given.selection),
                                          cut_between_characters(given.filter, 512));
           if (given.handling.action == Action::move) {
             call->audit_note += ", to " + given.handling.to.value_or(given.handling.to_exchange);
           }
           call->commit(202, std::move(answer));
           return {};
         });
  return {};
}

Result<> list_jobs(const CallRef& call) {
  std::vector<Row> rows;
  for (const auto& [id, job] : call->engine().jobs().all()) {
    if (may_see(*call, *job, engine::Role::monitoring)) {
      rows.push_back(row_of(describe(*job, *call)));
      rows.back().name = job->order().queue;
      rows.back().order = fmt::format("{:016x}", (Time::max() - job->order().started).count());
    }
  }
  std::ranges::reverse(rows);
  return respond_with_list(call, std::move(rows));
}

Result<> show_job(const CallRef& call) {
  const auto job = job_for(*call);
  const auto wait = call->query_number("wait", 0, 0, 300);
  WAYBILL_TRY(job);
  WAYBILL_TRY(wait);
  answer_when_ended(call, *job,
                    call->engine().context().clock.uptime() + std::chrono::seconds(*wait));
  return {};
}

Result<> cancel_job(const CallRef& call) {
  const auto job = job_for(*call);
  WAYBILL_TRY(job);
  if (!may_see(*call, **job, engine::Role::administrator)) {
    return fail(Errc::access_refused, "only an administrator may cancel another user's job");
  }
  if ((*job)->is_running()) {
    (*job)->finish(Job::Status::cancelled);
  }
  call->commit(204);
  return {};
}

Result<> edit_and_replay(const CallRef& call) {
  WAYBILL_TRY(queue_for(*call, Right::read));
  WAYBILL_TRY(check_may_publish(*call, ""));
  const auto edit = std::make_shared<Edit>();
  edit->call = call;
  edit->handling.user = call->user().name;
  edit->selection.listed = {
      MessageId{parse_number<uint64_t>(call->parameter("sequence").value()).value_or(0)}};
  Form form(call->body);
  if (form.has("payload")) {
    edit->handling.body = read_payload(form, call->engine().context().settings.max_message_size);
  }
  edit->handling.even_outdated = form.flag("even_outdated", false);
  edit->handling.headers = form.table("headers");
  if (edit->handling.headers.size() > most_changed_headers) {
    form.complain("headers", fmt::format("must take at most {} bytes", most_changed_headers));
  }
  const json::value* properties = form.find("properties");
  WAYBILL_TRY(form.finish(true));
  if (properties != nullptr) {
    auto encoded = read_properties(properties);
    WAYBILL_TRY(encoded);
    engine::Publication publication;
    WAYBILL_TRY(publication.take({.properties = *encoded}));
    WAYBILL_TRY(call->user().check_claimed_name(publication.properties()));
    edit->handling.properties = std::move(*encoded);
  }
  call->body = nullptr;
  edit->read();
  return {};
}

}  // namespace waybill::api
