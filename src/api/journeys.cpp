// Where a message is, and searches of journeys.
#include "api/call.hpp"
#include "api/discretion.hpp"
#include "api/handlers.hpp"
#include "base/text.hpp"

namespace waybill::api {
namespace {

using trace::Answer;
using trace::Journey;
using trace::Query;

constexpr size_t most_others = 100;
constexpr Bytes unreadable_note =
    "some of the trace store cannot be read, so events may be missing";

int64_t milliseconds_of(Time time) {
  return time.time_since_epoch().count();
}

void set_if_any(json::object& object, Bytes key, const std::string& text) {
  if (!text.empty()) {
    object[key] = text;
  }
}

json::object describe(const trace::Recipient& recipient) {
  json::object described{{"queue", recipient.queue.name},
                         {"state", name_of(recipient.state)},
                         {"since", milliseconds_of(recipient.since)},
                         {"attempts", recipient.attempts}};
  set_if_any(described, "cause", recipient.cause);
  if (recipient.is_at_adapter) {
    described["place"] = "adapter";
  }
  if (recipient.due) {
    described["due_at"] = milliseconds_of(*recipient.due);
  }
  if (!recipient.passed_to.empty()) {
    described["passed_to"] = to_json(recipient.passed_to);
  }
  if (recipient.parts > 0) {
    described["parts"] = recipient.parts;
    described["part"] = recipient.part;
  }
  return described;
}

json::object describe(const trace::Step& step) {
  json::object described{{"text", step.text},
                         {"timestamp", milliseconds_of(step.time)},
                         {"hop", name_of(step.hop)},
                         {"address", step.address}};
  set_if_any(described, "queue", step.queue);
  set_if_any(described, "user", step.user);
  set_if_any(described, "part", step.part);
  if (step.attempt > 0) {
    described["attempt"] = step.attempt;
  }
  set_if_any(described, "cause", step.cause);
  if (step.due) {
    described["due_at"] = milliseconds_of(*step.due);
  }
  if (step.count > 0) {
    described["count"] = step.count;
  }
  return described;
}

template <typename Item>
json::array describe_each(const std::vector<Item>& items) {
  json::array described;
  for (const Item& item : items) {
    described.push_back(describe(item));
  }
  return described;
}

json::object describe_arrival(const Journey& journey) {
  return {{"sequence", std::to_underlying(journey.sequence)},
          {"source", journey.source},
          {"vhost", journey.host},
          {"address", journey.address},
          {"arrived_at", milliseconds_of(journey.arrived)}};
}

json::object describe(const Journey& journey) {
  json::object described = describe_arrival(journey);
  described["id"] = journey.id.empty() ? json::value() : json::value(journey.id);
  described["state"] = name_of(journey.state);
  described["durable"] = journey.durable;
  set_if_any(described, "correlation_id", journey.correlation_id);
  set_if_any(described, "object_id", journey.object_id);
  set_if_any(described, "data_type", journey.data_type);
  described["recipients"] = describe_each(journey.recipients);
  if (journey.parts_left_out > 0) {
    described["parts_left_out"] = journey.parts_left_out;
  }
  return described;
}

std::optional<trace::Viewer> viewer_of(const Call& call) {
  const engine::User& user = call.user();
  if (call.sees_all()) {
    return std::nullopt;
  }
  trace::Viewer viewer{user.name, {}, user.system, std::string(engine::bus_host)};
  if (!user.system.empty()) {
    viewer.readable[viewer.system_host] = {};
  }
  for (const auto& [scope, grant] : user.grants) {
    if (!scope.second) {
      viewer.readable[scope.first] = grant.patterns.at(std::to_underlying(engine::Right::read));
    }
  }
  return viewer;
}

std::optional<std::string> query_text(const Call& call, Bytes name) {
  const auto text = call.query(name);
  return text ? std::optional(std::string(*text)) : std::nullopt;
}

Result<> read_id(const Call& call, Bytes name, std::optional<MessageId>& into) {
  const auto number = call.query_number(name, 0, 1, INT64_MAX);
  WAYBILL_TRY(number);
  if (*number > 0) {
    into = MessageId{static_cast<uint64_t>(*number)};
  }
  return {};
}

// A misspelt condition must not pass for none.
Result<> check_parameters(const Call& call, std::initializer_list<Bytes> known) {
  for (const auto& [name, value] : call.request().query) {
    if (std::ranges::count(known, name) == 0) {
      const Bytes shown = cut_between_characters(name, 64);
      return fail(Errc::malformed, "unknown parameter '{}'; the nearest valid one is '{}'", shown,
                  nearest(shown, known));
    }
  }
  return {};
}

// What both routes have.
Query start_query(const Call& call) {
  return {.source = query_text(call, "source"),
          .host = query_text(call, "vhost"),
          .viewer = viewer_of(call),
          .queue_exists = [&engine = call.engine()](const trace::QueueName& named) {
            const engine::VirtualHost* host = engine.find_host(named.host);
            const engine::Queue* queue = host != nullptr ? host->find_queue(named.name) : nullptr;
            return queue != nullptr && queue->id() == named.id;
          }};
}

void drop_quotations(Journey& journey) {
  const auto cut = [](auto& each) { each.cause.resize(without_quotations(each.cause).size()); };
  std::ranges::for_each(journey.recipients, cut);
  std::ranges::for_each(journey.steps, cut);
}

void search(const CallRef& call, Query query, std::function<void(Answer)> done) {
  call->server().tracer().store().search(std::move(query), [is_discreet = is_mere_viewer(*call),
                                                            done = std::move(done)](Answer answer) {
    if (is_discreet) {
      std::ranges::for_each(answer.journeys, drop_quotations);
    }
    done(std::move(answer));
  });
}

// `sharing` has the messages with that id, and `wanted` the one to show.
void respond_with_journey(Call& call, const Answer& sharing, const Answer& wanted) {
  if (wanted.journeys.empty()) {
    call.refuse(sharing.incomplete || wanted.incomplete
                    ? Error{Errc::damaged, std::string(unreadable_note)}
                    : not_found().error());
    return;
  }
  const Journey& journey = wanted.journeys.front();
  json::array others;
  for (const Journey& other : sharing.journeys) {
    if (other.sequence != journey.sequence && others.size() < most_others) {
      others.push_back(describe_arrival(other));
    }
  }
  json::object described = describe(journey);
  described["events"] = describe_each(journey.steps);
  described["others"] = std::move(others);
  if (journey.steps_left_out > 0) {
    described["events_left_out"] = journey.steps_left_out;
  }
  if (wanted.incomplete) {
    described["note"] = unreadable_note;
  }
  call.respond(200, std::move(described));
}

}  // namespace

Result<> show_journey(const CallRef& call) {
  std::optional<MessageId> chosen;
  WAYBILL_TRY(read_id(*call, "sequence", chosen));
  Query query = start_query(*call);
  query.id = call->parameter("id").value();
  query.patient = true;
  // The others are listed whatever their source and virtual host.
  Query broad{.id = query.id, .limit = most_others + 1, .patient = true, .viewer = query.viewer};
  search(call, std::move(broad), [call, query, chosen](Answer sharing) mutable {
    const auto number = parse_number<uint64_t>(query.id.value());
    if (sharing.journeys.empty() && !number) {
      respond_with_journey(*call, sharing, sharing);
      return;
    }
    if (sharing.journeys.empty()) {
      query.id.reset();
      chosen = MessageId{*number};
    } else if (!chosen && !query.source && !query.host) {
      chosen = sharing.journeys.front().sequence;  // which spares a second look for the id
    }
    query.sequence = chosen;
    query.limit = 1;
    query.with_steps = true;
    search(call, std::move(query), [call, sharing = std::move(sharing)](const Answer& wanted) {
      respond_with_journey(*call, sharing, wanted);
    });
  });
  return {};
}

Result<> list_journeys(const CallRef& call) {
  WAYBILL_TRY(
      check_parameters(*call, {"id", "correlation_id", "object_id", "data_type", "source",
                               "recipient", "vhost", "state", "since", "until", "limit", "after"}));
  Query query = start_query(*call);
  query.id = query_text(*call, "id");
  query.correlation_id = query_text(*call, "correlation_id");
  query.object_id = query_text(*call, "object_id");
  query.data_type = query_text(*call, "data_type");
  query.recipient = query_text(*call, "recipient");
  if (const auto state = call->query("state")) {
    query.state = trace::parse_state(*state);
    if (!query.state) {
      return fail(Errc::malformed,
                  "the parameter 'state' must be waiting, in-flight, retrying, parked, delivered, "
                  "expired or dropped");
    }
  }
  const auto since = call->query_time("since");
  const auto until = call->query_time("until");
  WAYBILL_TRY(since);
  WAYBILL_TRY(until);
  query.since = *since;
  query.until = *until;
  WAYBILL_TRY(read_id(*call, "after", query.after));
  const auto limit = call->query_number("limit", 50, 1, 500);
  WAYBILL_TRY(limit);
  query.limit = *limit;
  search(call, std::move(query), [call](const Answer& answer) {
    json::array journeys;
    for (const Journey& journey : answer.journeys) {
      journeys.push_back(describe(journey));
    }
    json::object page;
    page["journeys"] = std::move(journeys);
    page["next"] =
        answer.next ? json::value(std::to_string(std::to_underlying(*answer.next))) : json::value();
    if (answer.incomplete) {
      page["note"] = unreadable_note;
    }
    call->respond(200, std::move(page));
  });
  return {};
}

}  // namespace waybill::api
