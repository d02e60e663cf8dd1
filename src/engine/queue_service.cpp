// What a queue does besides, when it serves the bus: order for each object, a pause, and telling
// the bus of failures.
#include "engine/queue.hpp"
#include "message/envelope.hpp"
#include "storage/index_reader.hpp"

namespace waybill::engine {
namespace {

Standing standing_of(const Message& message) {
  return Publication(message).standing();
}

}  // namespace

void Queue::serve(const Terms& terms) {
  if (service_->terms != terms) {
    service_->terms = terms;
    apply_policies();
    activate();
  }
}

void Queue::set_pipelined(bool is_pipelined) {
  service_->is_pipelined = is_pipelined;
  service_->is_full = false;
  service_->turns.recall();
  apply_policies();
}

void Queue::take_back(const Message& message, MessageId id, Failure failure) {
  failure.is_final = true;
  const bool has_expired = failure.code == name_of(ErrorCode::expired);
  note_filtered();
  send_on({{},
           has_expired ? Errand::leave : Errand::retry,
           has_expired ? Reason::expired : Reason::rejected,
           std::make_shared<const Failure>(std::move(failure))},
          {.id = id}, message);
}

void Queue::start_service() {
  service_->turns.know_only_from(context_.store.next_id());
  service_->versions.start();
  if (count(Part::delayed) > 0) {
    service_->is_surveying = true;
    survey_retries({});
  }
}

void Queue::survey_retries(storage::Cursor from) {
  storage::QueueIndex& delayed = index(Part::delayed);
  const auto take = [weak = delayed.weak_from_this()](const storage::Slice& slice) {
    const auto index = weak.lock();
    if (!index) {
      return;
    }
    Queue& queue = of(*index);
    for (const auto& [entry, encoded] : slice.items) {
      // A purge may have taken them meanwhile.
      if (encoded.empty() || !queue.service_->is_surveying) {
        continue;
      }
      const Message message = Message::decode(encoded);
      const uint64_t object = standing_of(message).object;
      if (object != 0 && message.annotations.find(annotation::retries)) {
        queue.service_->turns.claim(object, entry.id, Turns::retry_lane);
      }
    }
    queue.service_->is_surveying &= !slice.is_last;
    queue.service_->is_surveying ? queue.survey_retries(slice.end) : queue.activate();
  };
  storage::IndexReader::read(delayed, {}, from, SIZE_MAX, take);
}

void Queue::address_in_service(storage::Store::Destination& destination,
                               const Publication& publication) const {
  const Standing& standing = publication.standing();
  if (service_->terms.is_outbound) {
    destination.expires = storage::never;
  } else if (standing.expires) {
    destination.expires =
        std::clamp(*standing.expires + context_.clock_error, Time(), destination.expires);
  }
  if (service_->terms.is_outbound && publication.message().exchange != bus_exchange) {
    destination.priority = envelope::highest_priority + 1;
    return;
  }
  if (publication.message().annotations.find(annotation::retries)) {
    destination.priority = Turns::retry_lane;
    return;
  }
  destination.priority = std::min(publication.properties().priority(), envelope::highest_priority);
  if (standing.object != 0) {
    destination.priority =
        service_->turns.line_up(standing.object, destination.priority, context_.store.next_id());
    service_->versions.note_seen(standing);
  }
}

Queue::Readiness Queue::take_turn(const storage::Entry& entry, Bytes encoded) {
  const Publication publication(Message::decode(encoded));
  context_.show_to_bus(publication.properties());
  const Standing& standing = publication.standing();
  if (standing.object != 0) {
    Turns::Answer answer = Turns::Answer::go;
    if (!service_->is_pipelined) {
      answer = service_->turns.ask(standing.object, entry);
    } else if (service_->turns.is_taken(standing.object, entry.id)) {
      answer = Turns::Answer::full;  // one that was held aside would come back out of order
    }
    service_->is_full = answer == Turns::Answer::full;
    service_->versions.note_seen(standing);
    if (answer != Turns::Answer::go) {
      return service_->is_full ? Readiness::stuck : Readiness::set_aside;
    }
    // It was replayed while a newer version still waited unseen.
    if (publication.message().annotations.flag(annotation::unless_outdated) &&
        service_->versions.is_outdated(standing, !context_.settings.is_edge)) {
      const storage::Entry taken = index_->extract(entry.priority, entry.id).value();
      departures_.push_back({index_->hold(taken), Errand::outdated, Reason::none});
      activate();
      return Readiness::set_aside;
    }
  }
  if (service_->is_pipelined) {
    service_->turns.note_sent(entry);
  }
  return Readiness::ready;
}

void Queue::note_placing(const Publication& publication, Part part, MessageId before,
                         MessageId now) {
  if (part == Part::parked) {
    service_->versions.note_parked(publication.standing());
  } else if (part != Part::original &&
             publication.message().annotations.find(annotation::retries)) {
    service_->turns.hand_on(before, now);
  }
}

std::vector<storage::Entry> Queue::entries_behind() const {
  return service_ ? service_->turns.held_entries(context_.store.holds())
                  : std::vector<storage::Entry>();
}

std::optional<storage::Entry> Queue::extract_behind(MessageId id, const Message& message) {
  if (count_behind() == 0) {
    return std::nullopt;
  }
  service_->is_full = false;
  return service_->turns.extract(context_.store.holds(), standing_of(message).object, id);
}

void Queue::end_turn_of(MessageId id) {
  if (service_->turns.end(id)) {
    service_->is_full = false;
    activate();
  }
}

bool Queue::is_outdated(const Message& message) const {
  return service_ && service_->versions.is_outdated(standing_of(message), true);
}

void Queue::forget_purged_turns() {
  boost::unordered_flat_set<MessageId> spared;
  context_.store.holds().for_each([&](const storage::Holds::Hold& hold) {
    if (hold.index == index_.get()) {
      spared.insert(hold.entry.id);
    }
  });
  service_->turns.keep_only(spared);
  service_->is_surveying = service_->is_full = false;
}

void Queue::tell_bus(const Departure& departure, const Message& message) {
  ErrorCode code =
      departure.errand == Errand::retry_overdue ? ErrorCode::timed_out : ErrorCode::refused;
  if (departure.reason != Reason::rejected) {
    code = departure.reason == Reason::expired ? ErrorCode::expired : ErrorCode::pushed_out;
  }
  if (context_.bus != nullptr) {
    context_.bus->failed(*this, message,
                         departure.failure ? *departure.failure : Failure::of(code));
  }
}

}  // namespace waybill::engine
