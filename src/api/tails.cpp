#include "api/tails.hpp"

#include "api/handlers.hpp"
#include "api/message_json.hpp"
#include "api/selections.hpp"
#include "api/surveys.hpp"

namespace waybill::api {
namespace {

using engine::Right;
using Kind = engine::Destination::Kind;

constexpr Duration patience = 30s;
constexpr size_t most_tails = 64;
constexpr size_t most_tails_a_user = 8;
// Nobody reads faster, and a flood must not be slowed by being watched.
constexpr size_t most_a_second = 50;
constexpr size_t most_copies = 100;
constexpr size_t most_tailed_bytes = 2 * mib;
constexpr size_t most_of_a_body = 16 * kib;
constexpr size_t most_queues_named = 10;

bool concerns(const Tails::Subject& subject, const Event& event) {
  using enum EventKind;
  const bool is_routed =
      event.kind == arrived || event.kind == dead_lettered || event.kind == moved;
  if (subject.kind == Kind::exchange) {
    // In a cluster it is seen by the engine that has routed it, and again at its queue's home.
    return is_routed && event.passage == nullptr && event.message->exchange == subject.name;
  }
  return (is_routed || event.kind == replayed || event.kind == transformed) &&
         std::ranges::count(event.placing->queues, subject.name, &TracedQueue::name) > 0;
}

Result<Tails::Subject> subject_of(const Call& call, Kind kind, Bytes name) {
  const Bytes key_part = call.query("routing_key").value_or("");
  if (key_part.size() > UINT8_MAX) {
    return fail(Errc::malformed, "the parameter 'routing_key' has over {} bytes", UINT8_MAX);
  }
  return Tails::Subject{call.login().user, call.host().name(), kind, std::string(name),
                        std::string(key_part)};
}

Result<Tails::Subject> exchange_in_path(const Call& call) {
  const Bytes name = call.exchange_parameter("name").value();
  WAYBILL_TRY(call.user().check(Right::read, call.host(), Kind::exchange, name));
  return call.host().find_exchange(name) != nullptr ? subject_of(call, Kind::exchange, name)
                                                    : not_found();
}

Result<> respond_with_tail(Call& call, Result<Tails::Subject> subject) {
  const auto after = call.query_number("after", 0, 0, INT64_MAX);
  WAYBILL_TRY(subject);
  WAYBILL_TRY(after);
  auto answer = call.server().tails().read(
      std::move(*subject), call.query("after") ? std::optional<uint64_t>(*after) : std::nullopt,
      call.survey.value_or(json::object()));
  WAYBILL_TRY(answer);
  call.respond(200, std::move(*answer));
  return {};
}

}  // namespace

Tails::Tails(engine::Engine& engine)
    : engine_(engine),
      clock_(engine.context().clock),
      idle_timer_(clock_, [this] { end_idle_ones(); }) {}

Result<Tails::Tail*> Tails::open(Subject subject) {
  if (const auto known = std::ranges::find(tails_, subject, &Tail::subject);
      known != tails_.end()) {
    tails_.splice(tails_.end(), tails_, known);
  } else {
    const auto is_own = [&](const Tail& tail) { return tail.subject.user == subject.user; };
    if (std::cmp_greater_equal(std::ranges::count_if(tails_, is_own), most_tails_a_user)) {
      tails_.erase(std::ranges::find_if(tails_, is_own));
    } else if (tails_.size() >= most_tails) {
      return fail(Errc::forced, "{} tails are being read already; try again later", most_tails);
    }
    const uint64_t start = milliseconds_of(clock_.now()) * 1000;
    tails_.push_back({std::move(subject), start, start});
  }
  Tail& tail = tails_.back();
  tail.read_at = clock_.uptime();
  look(true);
  idle_timer_.start_within(patience);
  return &tail;
}

Result<json::object> Tails::read(Subject subject, std::optional<uint64_t> after,
                                 const json::object& elsewhere) {
  const auto opened = open(std::move(subject));
  WAYBILL_TRY(opened);
  Tail& tail = **opened;
  std::multimap<int64_t, const json::object*> by_time;
  for (const json::value& message : array_in(elsewhere, "messages")) {
    by_time.emplace(message.at("arrived_at").to_number<int64_t>(), &message.as_object());
  }
  tail.last += elsewhere.contains("missed") ? elsewhere.at("missed").to_number<uint64_t>() : 0;
  for (const auto& [time, message] : by_time) {
    ++tail.last;
    keep(tail, serialize_json(*message).size(), *message);
  }
  return news_of(tail, after.value_or(tail.last));
}

Result<json::object> Tails::drain(Subject subject) {
  const auto tail = open(std::move(subject));
  WAYBILL_TRY(tail);
  json::object news = news_of(**tail, std::exchange((*tail)->drained, (*tail)->last));
  news.erase("next");
  return news;
}

json::object Tails::news_of(const Tail& tail, uint64_t after) {
  const uint64_t from = std::clamp(after, tail.first, tail.last);
  json::array messages;
  for (const Copy& copy : tail.copies) {
    if (copy.number > from) {
      messages.push_back(copy.described);
    }
  }
  json::object answer{{"next", tail.last}, {"missed", tail.last - from - messages.size()}};
  answer["messages"] = std::move(messages);
  return answer;
}

void Tails::end_idle_ones() {
  const Duration now = clock_.uptime();
  std::erase_if(tails_, [&](const Tail& tail) { return now - tail.read_at >= patience; });
  look(!tails_.empty());
  if (!tails_.empty()) {
    idle_timer_.start(tails_.front().read_at + patience - now);
  }
}

void Tails::see(const Event& event) {
  for (Tail& tail : tails_) {
    const Subject& subject = tail.subject;
    if (event.placing->host != subject.host || !concerns(subject, event) ||
        !event.message->routing_key.contains(subject.key_part) || !may_show(subject, event)) {
      continue;
    }
    ++tail.last;
    if (const Duration now = clock_.uptime(); now >= tail.second_ends) {
      tail.second_ends = now + 1s;
      tail.taken_this_second = 0;
    }
    if (tail.taken_this_second++ < most_a_second) {
      take(tail, event);
    }
  }
}

// No more than the user could get by binding a queue, or by browsing where nothing can be bound.
bool Tails::may_show(const Subject& subject, const Event& event) const {
  if (subject.kind == Kind::queue) {
    return true;
  }
  const engine::VirtualHost* host = engine_.find_host(subject.host);
  const engine::Exchange* exchange = host != nullptr ? host->find_exchange(subject.name) : nullptr;
  if (exchange == nullptr) {
    return false;
  }
  if (exchange->is_default() || exchange->is_bus()) {
    return std::ranges::any_of(event.placing->queues, [&](const TracedQueue* queue) {
      return !queue->name.starts_with(engine::reply_queue) &&
             subject.user->check(Right::read, *host, Kind::queue, queue->name);
    });
  }
  return !exchange->is_topic() ||
         subject.user->check_key(Right::read, *exchange, event.message->routing_key);
}

void Tails::take(Tail& tail, const Event& event) const {
  const Message& message = *event.message;
  json::array queues;
  for (const TracedQueue* queue : event.placing->queues | std::views::take(most_queues_named)) {
    queues.emplace_back(queue->name);
  }
  json::object described{{"journey", std::to_underlying(origin_of(message, event.placing->id))},
                         {"arrived_at", milliseconds_of(clock_.now())},
                         {"user", event.user},
                         {"queue_count", event.placing->queues.size()}};
  described["queues"] = std::move(queues);
  add_message(described, message, {.truncate = most_of_a_body});
  keep(tail, message.properties.size() + std::min(message.body.size(), most_of_a_body),
       std::move(described));
}

void Tails::keep(Tail& tail, size_t size, json::object described) {
  described["number"] = tail.last;
  tail.copies.push_back({tail.last, size, std::move(described)});
  tail.bytes += size;
  while (tail.copies.size() > most_copies || tail.bytes > most_tailed_bytes) {
    tail.bytes -= tail.copies.front().size;
    tail.copies.pop_front();
  }
}

json::object survey_tail(Call& call) {
  auto subject = exchange_in_path(call);
  if (!subject || !call.engine().context().is_follower()) {
    return {};
  }
  return call.server().tails().drain(std::move(*subject)).value_or(json::object());
}

Result<> tail_exchange(const CallRef& call) {
  return respond_with_tail(*call, exchange_in_path(*call));
}

Result<> tail_queue(const CallRef& call) {
  const auto queue = queue_for(*call, Right::read);
  WAYBILL_TRY(queue);
  return respond_with_tail(*call, subject_of(*call, Kind::queue, (*queue)->name()));
}

}  // namespace waybill::api
