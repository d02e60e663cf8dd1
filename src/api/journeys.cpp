// Where a message is, and searches of journeys.
#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>

#include "api/discretion.hpp"
#include "api/handlers.hpp"
#include "api/peers.hpp"
#include "api/relay.hpp"
#include "base/text.hpp"
#include "trace/gathering.hpp"
#include "trace/transcript.hpp"
#include "trace/vocabulary.hpp"

namespace waybill::api {
namespace {

using trace::Answer;
using trace::Journey;
using trace::Query;

constexpr size_t most_others = 100;
constexpr Duration patience_for_a_journal = 2min;
constexpr Bytes unreadable_note =
    "some of the trace store cannot be read, so events may be missing";

struct Page {
  std::vector<Journey> journeys;
  std::string next;  // empty at the end
  std::string note;  // why something may be missing
};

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
  set_if_any(described, step.text == trace::text::distributed ? "from_node" : "to_node", step.node);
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

json::object describe(const Journey& journey);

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
  described["id"] = text_or_null(journey.id);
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

// With a mark for each journal. A single node has one.
Result<trace::Marks> read_marks(const Call& call) {
  const Peers* peers = call.server().peers();
  const auto after = call.query("after");
  if (peers == nullptr) {
    std::optional<MessageId> id;
    WAYBILL_TRY(read_id(call, "after", id));
    return id ? trace::Marks{*id} : trace::Marks();
  }
  std::vector<std::string> pieces;
  if (after) {
    boost::split(pieces, *after, [](char letter) { return letter == '-'; });
  }
  trace::Marks marks;
  for (const std::string& piece : pieces) {
    const auto number = parse_number<uint64_t>(piece);
    if (!number || pieces.size() != peers->journal_count()) {
      return fail(Errc::malformed, "the parameter 'after' must be the 'next' of an earlier answer");
    }
    marks.push_back(MessageId{*number});
  }
  return marks;
}

Page page_of(trace::Gathered gathered) {
  Page page{std::move(gathered.answer.journeys)};
  if (std::ranges::any_of(gathered.next, [](MessageId mark) { return mark != MessageId{}; })) {
    for (const MessageId mark : gathered.next) {
      page.next += fmt::format("{}{}", page.next.empty() ? "" : "-", std::to_underlying(mark));
    }
  }
  if (!gathered.silent.empty()) {
    page.note = fmt::format("there is no answer from journal {}, so events may be missing",
                            fmt::join(gathered.silent, ", "));
  } else if (gathered.answer.incomplete) {
    page.note = unreadable_note;
  }
  return page;
}

trace::JournalSearch search_by_relay(const CallRef& call) {
  return [call](size_t journal, const Query& query, const auto& done) {
    Peers& peers = *call->server().peers();
    peers.ask(
        peers.journal(static_cast<engine::Home>(journal)),
        question_for(*call, {Brief::Part::journeys}, transcript_of(query)), patience_for_a_journal,
        [done](const std::optional<net::HttpResponse>& answer) {
          done(answer && answer->status == 200 ? trace::read_answer(answer->body) : std::nullopt);
        });
  };
}

void drop_quotations(Journey& journey) {
  const auto cut = [](auto& each) { each.cause.resize(without_quotations(each.cause).size()); };
  std::ranges::for_each(journey.recipients, cut);
  std::ranges::for_each(journey.steps, cut);
}

// From the newest, unless there are marks.
void search(const CallRef& call, Query query, std::function<void(Page)> done,
            trace::Marks after = {}) {
  if (is_mere_viewer(*call)) {
    done = [done = std::move(done)](Page page) {
      std::ranges::for_each(page.journeys, drop_quotations);
      done(std::move(page));
    };
  }
  if (const Peers* peers = call->server().peers()) {
    after.resize(peers->journal_count(), trace::first_mark);
    trace::gather(
        std::move(query), std::move(after), call->engine().context().clock, search_by_relay(call),
        [done = std::move(done)](trace::Gathered gathered) { done(page_of(std::move(gathered))); });
    return;
  }
  query.after = after.empty() ? std::nullopt : std::optional(after.front());
  call->server().tracer().store().search(std::move(query), [done = std::move(done)](Answer answer) {
    trace::Marks next{answer.next.value_or(MessageId{})};
    done(page_of({std::move(answer), std::move(next)}));
  });
}

// `sharing` has the messages with that id, and `wanted` the one to show.
void respond_with_journey(Call& call, const Page& sharing, const Page& wanted) {
  if (wanted.journeys.empty()) {
    const std::string& note = wanted.note.empty() ? sharing.note : wanted.note;
    call.refuse(note.empty() ? not_found().error() : Error{Errc::damaged, note});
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
  set_if_any(described, "note", wanted.note);
  call.respond(200, std::move(described));
}

}  // namespace

Result<> search_own_journal(const CallRef& call, Bytes transcript) {
  auto query = trace::read_query(transcript);
  if (!query) {
    return fail(Errc::not_implemented, "the search is from another version of Waybill");
  }
  Query own = start_query(*call);
  query->viewer = std::move(own.viewer);
  query->queue_exists = std::move(own.queue_exists);
  call->server().tracer().store().search(std::move(*query), [call](const Answer& answer) {
    call->http().respond({.body = transcript_of(answer)});
  });
  return {};
}

Result<> show_journey(const CallRef& call) {
  std::optional<MessageId> chosen;
  WAYBILL_TRY(read_id(*call, "sequence", chosen));
  Query query = start_query(*call);
  query.id = call->parameter("id").value();
  query.patient = true;
  // The others are listed whatever their source and virtual host.
  Query broad{.id = query.id, .limit = most_others + 1, .patient = true, .viewer = query.viewer};
  search(call, std::move(broad), [call, query, chosen](Page sharing) mutable {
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
    search(call, std::move(query), [call, sharing = std::move(sharing)](const Page& wanted) {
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
  auto after = read_marks(*call);
  WAYBILL_TRY(after);
  const auto limit = call->query_number("limit", 50, 1, 500);
  WAYBILL_TRY(limit);
  query.limit = *limit;
  const auto respond = [call](const Page& page) {
    json::object answer;
    answer["journeys"] = describe_each(page.journeys);
    answer["next"] = text_or_null(page.next);
    set_if_any(answer, "note", page.note);
    call->respond(200, std::move(answer));
  };
  search(call, std::move(query), respond, std::move(*after));
  return {};
}

}  // namespace waybill::api
