#include "engine/dealer.hpp"

#include "engine/session.hpp"
#include "message/jms.hpp"

namespace waybill::engine {
namespace {

// Of the queue's slice, before the next consumer has its turn.
constexpr int64_t work_a_turn = 256;

}  // namespace

// The bus keeps its own order, and an MQTT client's protocol has no groups.
bool Dealer::is_grouped(const Queue& queue, Bytes encoded) {
  return Message::annotations_in(encoded).find(annotation::grouped) && !queue.serves_bus() &&
         !queue.is_kept();
}

void Dealer::deal(MessageId fresh) {
  List<Consumer, Waiting>& line = queue_.waiting_;
  List<Consumer, Waiting> idle;
  Session* last = nullptr;
  for (work_left_ = Queue::slice; !line.empty() && work_left_ > 0;) {
    Consumer& consumer = line.front();
    line.pop_front();
    if (!consumer.has_credit() || !consumer.session->has_room()) {
      consumer.session->set_aside(consumer);
      continue;
    }
    const Luck luck = serve(consumer, fresh);
    luck == Luck::none ? idle.push_back(consumer) : queue_.line_up(consumer);
    last = luck == Luck::served ? consumer.session : last;
  }
  if (!line.empty()) {
    queue_.activate();
  }
  while (!idle.empty()) {
    Consumer& consumer = idle.front();
    idle.pop_front();
    queue_.line_up(consumer);
  }
  if (last != nullptr) {
    last->client().burst_ended();
  }
}

Dealer::Luck Dealer::serve(Consumer& consumer, MessageId fresh) {
  if (!has_groups_ && !consumer.searches()) {
    const auto front = queue_.front(fresh);
    if (!front) {
      return Luck::none;
    }
    has_groups_ = is_grouped(queue_, front->message);
    if (!has_groups_) {
      --work_left_;
      consumer.session->deliver(consumer, *front);
      return Luck::served;
    }
  }
  if (!queue_.has_latest_values() || (!consumer.browses && queue_.withholds())) {
    return Luck::none;
  }
  if (!consumer.search) {
    consumer.search = std::make_shared<Search>(queue_.index(), consumer.browses);
  }
  return search(consumer, fresh);
}

Dealer::Luck Dealer::search(Consumer& consumer, MessageId fresh) {
  storage::Scan& scan = consumer.search->scan;
  const auto cost = static_cast<int64_t>(consumer.selector.cost());
  for (const int64_t stop = work_left_ - work_a_turn; work_left_ > stop;) {
    const storage::Scan::Sight sight = scan.look();
    if (sight.state != storage::Scan::State::found) {
      return Luck::none;
    }
    const Verdict verdict = try_to_give(consumer, sight, fresh);
    if (verdict == Verdict::undecided) {
      return Luck::none;
    }
    work_left_ -= cost;
    ++consumer.examined;
    if (verdict == Verdict::wanted) {
      return Luck::served;
    }
    scan.pass(sight.entry);
  }
  return Luck::unfinished;
}

Dealer::Verdict Dealer::try_to_give(Consumer& consumer, const storage::Scan::Sight& sight,
                                    MessageId fresh) {
  const storage::Entry& seen = sight.entry;
  const auto lane = static_cast<uint8_t>(seen.priority);
  if (seen.expires() <= queue_.context_.clock.now() && seen.id != fresh) {
    return Verdict::unwanted;  // the queue's own sweep takes it
  }
  Properties properties;
  Bytes group;
  if (!sight.message.empty()) {
    const Message message = Message::decode(sight.message);
    ensure(properties.decode(message.properties));
    // Long headers take long to search.
    work_left_ -= static_cast<int64_t>(message.properties.size() * consumer.selector.cost() / kib);
    if (!consumer.selector.matches(message, properties,
                                   count_earlier({queue_.index(), seen, sight.message}, message))) {
      return Verdict::unwanted;
    }
    group = is_grouped(queue_, sight.message) ? jms::group_of(properties.headers()) : Bytes();
  }
  if (consumer.browses) {
    if (sight.message.empty()) {
      return Verdict::unwanted;
    }
    consumer.session->show(consumer, {queue_.index(), seen, sight.message});
    consumer.search->scan.pass(seen);
    return Verdict::wanted;
  }
  if (!group.empty() && !groups_.is_open_to(consumer, group, seen.id)) {
    MessageId& first = consumer.search->first_left.try_emplace(lane, seen.id).first->second;
    first = std::min(first, seen.id);
    return Verdict::unwanted;
  }
  const auto [entry, is_cold] = queue_.index().find(lane, seen.id);
  if (entry == nullptr) {
    return is_cold ? Verdict::undecided : Verdict::unwanted;
  }
  if (sight.message.empty()) {
    queue_.context_.events.record(queue_.event_of(EventKind::lost, *entry));
    queue_.discard(queue_.index(), queue_.index().extract(lane, seen.id).value());
    return Verdict::unwanted;
  }
  Queue::Front front(queue_.index(), *entry, sight.message);
  front.lane = lane;
  if (queue_.serves_bus()) {
    if (const auto turn = queue_.take_turn(*entry, sight.message);
        turn != Queue::Readiness::ready) {
      return turn == Queue::Readiness::stuck ? Verdict::undecided : Verdict::unwanted;
    }
  }
  // The message may go with its delivery, and a rewind may drop the slice that has it.
  const std::string kept_group(group);
  const bool is_last = !group.empty() && jms::group_sequence_of(properties.headers()) < 0;
  consumer.session->deliver(consumer, front);
  consumer.search->scan.pass(seen);
  if (!kept_group.empty()) {
    note_given(consumer, seen.id, kept_group, is_last);
  }
  return Verdict::wanted;
}

void Dealer::note_given(const Consumer& consumer, MessageId id, Bytes group, bool is_last) {
  has_groups_ = true;
  consumer.search->has_closed_group |= is_last;
  if (is_last ? groups_.close(group, id) : groups_.give(consumer, group)) {
    rewind_searches(is_last ? id : MessageId{});
  }
}

void Dealer::rewind_searches(MessageId not_before) {
  for (const Consumer& consumer : queue_.consumers()) {
    if (!consumer.search) {
      continue;
    }
    for (const auto& [lane, first] : consumer.search->first_left) {
      consumer.search->scan.rewind(lane, std::max(first, not_before));
    }
    if (not_before == MessageId{}) {
      consumer.search->first_left.clear();
    }
  }
  queue_.activate();
}

void Dealer::open_groups() {
  groups_ = {};
  rewind_searches();
}

bool Dealer::forget(const Consumer& consumer) {
  if (groups_.release(consumer) || (consumer.search && consumer.search->has_closed_group)) {
    rewind_searches();
  }
  if (!groups_.empty() || std::ranges::any_of(queue_.consumers(), &Consumer::searches)) {
    return true;
  }
  for (Consumer& other : queue_.consumers_) {
    other.search.reset();
  }
  return false;
}

}  // namespace waybill::engine
