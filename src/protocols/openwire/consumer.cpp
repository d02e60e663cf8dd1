#include "protocols/openwire/consumer.hpp"

#include "message/annotations.hpp"

namespace waybill::openwire {
namespace {

using jms::Outcome;
using State = Dispatched::State;

enum class Ack : uint8_t {
  consumed,
  poison,
  standard,
  redelivered,
  individual,
  unmatched,
  expired
};

constexpr int64_t unknown_sequence = -2;
constexpr size_t most_known_groups = 16'384;
// For a consumer of several queues, which cannot be told that they are all empty.
constexpr Duration shortest_pull = 50ms;
constexpr Duration longest_wait = 365 * 24h;

}  // namespace

void Transaction::conclude(bool is_committed) {
  for (const auto& [consumer, sequence] : promised_) {
    Dispatched::Entry* entry = consumer->dispatched_.find(sequence);
    ensure(entry != nullptr);
    entry->state = State::open;
    if (is_committed) {
      consumer->dispatched_.mark_settled(*entry);
      consumer->dispatched_.tidy();
      consumer->update_window();
    }
  }
  promised_.clear();
}

Consumer::Consumer(Outlet& outlet, const Value& id)
    : Receiver(outlet.wire),
      outlet_(outlet),
      id_(id),
      pull_timer_(wire_.context().clock, [this] { end_pull(); }),
      expiry_timer_(wire_.context().clock, [this] { return_expired(); }) {}

Result<> Consumer::open(const Value& info) {
  auto from = read_destinations(info[Name::destination]);
  WAYBILL_TRY(from);
  prefetch_ = std::max<int64_t>(info[Name::prefetch].number, 0);
  is_browser_ = info[Name::is_browser].is_set();
  const auto [session, number] = number_of(*id_);
  return start({.from = std::move(*from),
                .selector = std::string(info[Name::selector].bytes),
                .name = std::string(info[Name::subscription].bytes),
                .is_durable = !info[Name::subscription].bytes.empty(),
                .no_local = info[Name::no_local].is_set(),
                .browses = is_browser_,
                .is_exclusive = info[Name::is_exclusive].is_set(),
                .priority = info[Name::priority].number,
                .tag = fmt::format("openwire-{}-{}", session, number),
                .window = prefetch_});
}

void Consumer::remove(int64_t last_consumed) {
  pull_timer_.stop();
  expiry_timer_.stop();
  close(last_consumed == unknown_sequence ? UINT64_MAX : dispatched_.tag_up_to(last_consumed));
}

void Consumer::set_prefetch(int64_t count) {
  prefetch_ = std::max<int64_t>(count, 0);
  if (prefetch_ > 0 && std::exchange(is_credit_limited_, false)) {
    std::ignore = set_credit(UINT32_MAX);  // it has worked before
  }
  update_window();
}

// With no prefetch, the window is kept shut but for a pull.
void Consumer::update_window() {
  const size_t window = prefetch_ > 0 ? prefetch_ + dispatched_.consumed()
                                      : dispatched_.size() + (is_pulling_ ? 1 : 0);
  if (window != session().window()) {
    set_window(window);
  }
}

// Zero waits for ever, and less than that not at all.
Result<> Consumer::pull(int64_t timeout_ms) {
  if (prefetch_ > 0) {
    return {};
  }
  if (is_credit_limited_) {
    WAYBILL_TRY(set_credit(UINT32_MAX));
    is_credit_limited_ = false;
  }
  is_pulling_ = true;
  update_window();
  pull_timer_.stop();
  if (timeout_ms == 0 || is_browser_) {
    return {};
  }
  if (timeout_ms > 0) {
    pull_timer_.start(std::min(Duration(timeout_ms), longest_wait));
  } else if (is_credit_limited_ = set_credit(1, true).has_value(); !is_credit_limited_) {
    pull_timer_.start(shortest_pull);
  }
  return {};
}

void Consumer::end_pull() {
  is_credit_limited_ = set_credit(1, true).has_value();
  if (!is_credit_limited_) {
    drained();
    update_window();
  }
}

void Consumer::drained() {
  if (std::exchange(is_pulling_, false) || is_browser_) {
    outlet_.wire.write(Draft<Type::dispatch>().set(Name::consumer, *id_));
  }
}

void Consumer::lost(const Error& why) {
  pull_timer_.stop();
  outlet_.wire.report(why);
  outlet_.wire.write(Draft<Type::consumer_control>().set(Name::consumer, *id_).set(Name::close, 1));
}

void Consumer::take(const engine::Delivery& delivery, const Destination& through) {
  const Message& stored = delivery.message;
  const jms::Content content = jms::Content::of(stored);
  note_origin(stored, through);
  const Address reply_to = content.reply_to ? Address(*content.reply_to) : Address();
  if (reply_to.is_temporary()) {
    outlet_.advisories.seen(outlet_.wire, *content.reply_to);
  }
  const MessageKey key =
      MessageKey::of(content.message_id, std::to_underlying(origin_of(stored, delivery.id)));
  dispatched_.add({++outlet_.sequence, delivery.tag, key.hash(), content.expiration});
  if (std::exchange(is_pulling_, false)) {
    pull_timer_.stop();
  }

  Draft<Type::producer_id> producer;
  producer.set(Name::text, key.connection)
      .set(Name::session, key.session)
      .set(Name::value, key.producer);
  Draft<Type::message_id> id;
  id.set(Name::text, key.text)
      .set(Name::producer, producer)
      .set(Name::sequence, key.sequence)
      .set(Name::broker_sequence, outlet_.sequence);
  Draft<Type::message> message = outlet_.mapper.write(content);
  message.set(Name::producer, producer)
      .set(Name::message_id, id)
      .set(Name::destination, destination_.value())
      .set(Name::original_destination, sent_to_.value())
      .set(Name::reply_to, reply_to.value())
      .set(Name::redeliveries, delivery.earlier)
      .set(Name::arrived, milliseconds_of(stored.arrived))
      .set(Name::left, milliseconds_of(wire_.context().clock.now()))
      .set(Name::is_first_of_group, starts_group(content));
  outlet_.wire.write(Draft<Type::dispatch>()
                         .set(Name::consumer, *id_)
                         .set(Name::destination, destination_.value())
                         .set(Name::message, message)
                         .set(Name::redeliveries, delivery.earlier));
}

// A client looks for duplicates by destination, so a message from a queue must name that queue.
void Consumer::note_origin(const Message& message, const Destination& through) {
  if (message.routing_key == routing_key_ && message.exchange == exchange_ && through == through_)
      [[likely]] {
    return;
  }
  routing_key_ = message.routing_key;
  exchange_ = message.exchange;
  through_ = through;
  const Address sent_to(Destination::of(message));
  destination_ = through.is_queue() ? Address(through) : sent_to;
  sent_to_ = sent_to == destination_ ? Address() : sent_to;
}

bool Consumer::starts_group(const jms::Content& content) {
  if (content.group_id.empty()) [[likely]] {
    return false;
  }
  if (groups_.size() == most_known_groups) {
    groups_.clear();
  }
  const size_t group = std::hash<Bytes>()(content.group_id);
  return content.group_sequence < 0 ? groups_.erase(group) == 0 : groups_.insert(group).second;
}

Result<> Consumer::acknowledge(const Value& ack, Transaction* transaction) {
  const auto kind = static_cast<Ack>(ack[Name::operation].number);
  Entry* const last = dispatched_.find(ack[Name::message_id], outlet_.is_reconnected);
  if (last == nullptr) {  // it is of an earlier connection, and will be delivered again
    if (transaction != nullptr && kind != Ack::consumed) {
      transaction->spoil({Errc::precondition_failed,
                          "a message that it acknowledges is no longer this consumer's"});
    }
    return {};
  }
  Result<> settled;
  if (kind == Ack::consumed || kind == Ack::redelivered || kind == Ack::expired ||
      transaction != nullptr) {
    dispatched_.consume_up_to(*last);
  }
  if (kind == Ack::expired && last->state == State::open) {
    // The queue lets it expire, but only by the broker's clock.
    last->state = State::promised;
    expired_.push_back(last->sequence);
    expiry_timer_.start_within(1ms);
  } else if (kind == Ack::individual ||
             (kind != Ack::consumed && kind != Ack::redelivered && ack[Name::count].number == 1)) {
    settled = settle_range(*last, *last, ack, transaction);
  } else if (kind != Ack::consumed && kind != Ack::redelivered) {
    Entry* const first = dispatched_.find(ack[Name::first_id], outlet_.is_reconnected);
    settled = settle_range(first != nullptr ? *first : dispatched_.all().front(), *last, ack,
                           transaction);
  }
  dispatched_.tidy();
  update_window();
  return settled;
}

Result<> Consumer::settle_range(Entry& first, Entry& last, const Value& ack,
                                Transaction* transaction) {
  const bool is_poison = static_cast<Ack>(ack[Name::operation].number) == Ack::poison;
  if (is_poison) {
    WAYBILL_TRY(jms::declare_default_dead_letter_queue(wire_));
  }
  const std::span<Entry> range(std::min(&first, &last), std::max(&first, &last) + 1);
  // A client that reorders by priority may name a range with messages that it has not consumed.
  if (std::ranges::count(range, State::open, &Entry::state) > ack[Name::count].number) {
    const Error unmatched{
        Errc::precondition_failed,
        "an acknowledgement spans more messages than it counts, so they stay "
        "unacknowledged; with messagePrioritySupported, acknowledge each by itself"};
    if (transaction != nullptr) {
      transaction->spoil(unmatched);
    }
    return std::unexpected(unmatched);
  }
  // A rejection may deliver at once, which moves the entries.
  const size_t start = range.data() - dispatched_.all().data();
  const Outcome outcome = is_poison ? Outcome::give_up : Outcome::acknowledge;
  for (size_t i = start; i < start + range.size(); ++i) {
    if (Entry& entry = dispatched_.all()[i]; entry.state == State::open) {
      WAYBILL_TRY(settle_one(entry, outcome, transaction));
    }
  }
  return {};
}

Result<> Consumer::settle_one(Entry& entry, Outcome outcome, Transaction* transaction) {
  if (transaction != nullptr) {
    WAYBILL_TRY(transaction->settle(*this, entry.tag, false, outcome));
    entry.state = State::promised;
    transaction->promised_.emplace_back(std::static_pointer_cast<Consumer>(shared_from_this()),
                                        entry.sequence);
    return {};
  }
  dispatched_.mark_settled(entry);
  update_window();  // first, or the room would be filled
  return settle(entry.tag, false, outcome);
}

void Consumer::return_expired() {
  const int64_t now = milliseconds_of(wire_.context().clock.now());
  for (const int64_t sequence : std::exchange(expired_, {})) {
    Entry* entry = dispatched_.find(sequence);
    ensure(entry != nullptr);
    if (entry->expiration >= now) {
      expired_.push_back(sequence);
      expiry_timer_.start_within(std::clamp<Duration>(Duration(entry->expiration - now), 10ms, 1s));
    } else if (const auto returned = settle_one(*entry, Outcome::unseen, nullptr); !returned) {
      outlet_.wire.report(returned.error());
    }
  }
  dispatched_.tidy();
}

}  // namespace waybill::openwire
