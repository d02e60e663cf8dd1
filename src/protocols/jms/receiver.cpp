#include "protocols/jms/receiver.hpp"

#include "engine/key_filter.hpp"

namespace waybill::jms {
namespace {

// How soon a consumer with wildcards finds a new queue.
constexpr Duration look_interval = 200ms;

// As a filter of key_filter.hpp. Empty if the name has no wildcard.
std::string wildcard_filter(const Destination& queue) {
  std::string filter =
      queue.kind == Destination::Kind::queue && queue.feed.empty() ? queue.key : "";
  bool has_wildcard = false;
  for (size_t at = 0; at < filter.size(); at += engine::word_at(filter, at).size() + 1) {
    const Bytes word = engine::word_at(filter, at);
    if (word == "*" || ((word == ">" || word == "#") && at + 1 == filter.size())) {
      filter[at] = word == "*" ? '+' : '#';
      has_wildcard = true;
    }
  }
  return has_wildcard ? filter : "";
}

bool has_wildcards(const Destination& queue) {
  return !wildcard_filter(queue).empty();
}

Result<> check_supported(Wire& wire, const Subscription& subscription) {
  const std::vector<Destination>& from = subscription.from;
  const bool is_wild = std::ranges::any_of(from, has_wildcards);
  const bool has_queue = std::ranges::any_of(from, &Destination::is_queue);
  if (from.empty()) {
    return fail(Errc::command_invalid, "a consumer needs a destination");
  }
  if (is_wild && wire.context().cluster != nullptr) {
    return fail(Errc::not_implemented, "in a cluster, a queue's name can have no wildcards");
  }
  if ((is_wild || (has_queue && from.size() > 1)) &&
      (subscription.credit || subscription.browses)) {
    return fail(Errc::not_implemented,
                "a browser, or a consumer that pulls, cannot read several queues at once");
  }
  if (subscription.browses && !has_queue) {
    return fail(Errc::command_invalid, "only a queue can be browsed");
  }
  WAYBILL_TRY(wire.check_room_for_channel());
  WAYBILL_TRY(Selector::parse(subscription.selector));
  return {};
}

}  // namespace

Receiver::Receiver(Wire& wire)
    : Channel(wire), look_timer_(wire.context().clock, [this] { look_for_queues(); }) {}

Result<> Receiver::start(const Subscription& subscription) {
  WAYBILL_TRY(check_supported(wire_, subscription));
  subscription_ = subscription;
  // In a cluster, one queue's messages must not pass the answer that waits for the next queue.
  set_window(0);
  bool has_topics = false;
  for (const Destination& from : subscription_.from) {
    if (has_wildcards(from)) {
      WAYBILL_TRY(consume_matching(from));
      look_timer_.start(look_interval);
    } else if (from.is_queue() || !std::exchange(has_topics, true)) {
      auto queue =
          from.is_queue() ? queue_to_read(wire_, from) : queue_for_topics(wire_, subscription_);
      WAYBILL_TRY(queue);
      WAYBILL_TRY(consume(**queue, from));
      wire_.owe_definitions(**queue);
    }
  }
  topology_version_ = wire_.context().topology_version;
  set_window(subscription.window.value_or(UINT32_MAX));
  return {};
}

Result<> Receiver::consume(engine::Queue& queue, const Destination& through) {
  const Subscription& wanted = subscription_;
  const bool is_alone = wanted.from.size() == 1 && !has_wildcards(wanted.from.front());
  const std::string tag = is_alone ? wanted.tag : fmt::format("{} {}", wanted.tag, queue.name());
  if (session().find_consumer(tag) != nullptr) {
    return {};
  }
  TableWriter arguments;
  if (through.is_queue() && !wanted.selector.empty()) {
    arguments.text(engine::asking::selector, wanted.selector);
  }
  if (wanted.browses) {
    arguments.flag(engine::asking::browse, true);
  }
  if (wanted.is_exclusive) {
    arguments.flag(engine::asking::single_active, true);
  }
  if (wanted.priority != 0) {
    arguments.integer("x-priority", wanted.priority);
  }
  const bool is_only = !through.is_queue() && wanted.is_durable && !wanted.is_shared;
  const engine::Credit credit{.limit = wanted.credit ? *wanted.credit : engine::Credit::unlimited};
  auto started = session().consume(queue, {.tag = tag,
                                           .acknowledges = wanted.acknowledges,
                                           .exclusive = is_only,
                                           .arguments = arguments.view(),
                                           .is_patient = true,
                                           .credit = credit});
  if (!started && !through.is_queue() && started.error().code == Errc::access_refused) {
    return fail(Errc::resource_locked, "the durable subscription '{}' has a consumer already",
                wanted.name);
  }
  WAYBILL_TRY(started);
  sources_.insert_or_assign(tag, through);
  return {};
}

// Queues that are not open to the user are no part of what it has asked for.
Result<> Receiver::consume_matching(const Destination& pattern) {
  const std::string filter = wildcard_filter(pattern);
  const engine::VirtualHost& host = wire_.client().host();
  for (const auto& [name, queue] : host.queues()) {
    if (engine::filter_matches(filter, name) && queue->owner_key() == 0 &&
        host.queue_to_read(name, wire_.client())) {
      auto started = consume(*queue, {.key = name});
      if (!started && started.error().code != Errc::access_refused) {
        return started;
      }
    }
  }
  return {};
}

void Receiver::look_for_queues() {
  const uint64_t version = wire_.context().topology_version;
  if (std::exchange(topology_version_, version) != version) {
    for (const Destination& from : subscription_.from | std::views::filter(has_wildcards)) {
      std::ignore = consume_matching(from);  // what could fail has been tried by start()
    }
  }
  look_timer_.start(look_interval);
}

void Receiver::stop() {
  const uint64_t version = wire_.context().topology_version;
  look_timer_.stop();
  for (const auto& [tag, source] : std::exchange(sources_, {})) {
    session().cancel(tag);
  }
  const bool has_removed = version != wire_.context().topology_version;
  wire_.owe_sync(session().has_settled_durably() || wire_.context().cluster != nullptr ||
                 (has_removed && !wire_.client().is_synced(wire_.context().definitions_ticket)));
}

void Receiver::close(uint64_t last_seen) {
  stop();
  const std::vector<uint64_t> tags = free_tags(0, UINT64_MAX);
  for (const uint64_t tag : std::views::reverse(tags)) {  // the cheap order for going back
    std::ignore =
        session().settle(tag, false, tag > last_seen ? Outcome::unseen : Outcome::release);
  }
}

Result<> Receiver::set_credit(uint32_t count, bool drains) {
  if (session().consumers().size() > 1 || look_timer_.running()) {
    return fail(Errc::not_implemented, "a consumer of several queues cannot pull");
  }
  for (const auto& [tag, consumer] : session().consumers()) {
    session().set_credit(*consumer, count, drains);
  }
  return {};
}

std::vector<uint64_t> Receiver::free_tags(uint64_t after, uint64_t last) {
  std::vector<uint64_t> tags = session().unsettled_tags(after, last);
  std::erase_if(tags, [&](uint64_t tag) { return promised_.contains(tag); });
  return tags;
}

Result<> Receiver::check_free(uint64_t tag) {
  if (!session().is_unsettled(tag) || promised_.contains(tag)) {
    return fail(Errc::precondition_failed, "delivery {} is not waiting to be settled", tag);
  }
  return {};
}

Result<> Receiver::settle(uint64_t tag, bool and_earlier, Outcome outcome) {
  if (promised_.empty() && (!and_earlier || session().is_unsettled(tag))) [[likely]] {
    WAYBILL_TRY(session().settle(tag, and_earlier, outcome));
  } else if (and_earlier) {
    for (const uint64_t each : free_tags(0, tag)) {
      WAYBILL_TRY(session().settle(each, false, outcome));
    }
  } else {
    WAYBILL_TRY(check_free(tag));
    WAYBILL_TRY(session().settle(tag, false, outcome));
  }
  wire_.owe_sync(session().has_settled_durably());
  return {};
}

void Receiver::deliver(const engine::Consumer& consumer, const engine::Delivery& delivery) {
  take(delivery, (sources_.size() == 1 ? sources_.begin() : sources_.find(consumer.tag))->second);
  wire_.note_delivery();
}

void Receiver::ran_dry(const engine::Consumer& /*consumer*/) {
  drained();
}

void Receiver::cancelled(const engine::Consumer& consumer) {
  sources_.erase(consumer.tag);
  if (!look_timer_.running()) {
    lost({Errc::not_found, fmt::format("{} is deleted, or this user may no longer read it",
                                       consumer.queue->describe())});
  }
}

}  // namespace waybill::jms
