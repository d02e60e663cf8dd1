// What the hub does with each kind of parcel from an adapter.
#include "base/quantities.hpp"
#include "bus/commands.hpp"
#include "bus/refusals.hpp"
#include "link/report.hpp"
#include "link/stations.hpp"
#include "trace/tracer.hpp"

namespace waybill::link {
namespace {

// A clock is taken as right unless it is plainly not, so that journeys keep their milliseconds.
Time by_own_clock(Time time, const Link& link) {
  return std::max(
      std::chrono::abs(link.skew()) > link.round_trip() + 20ms ? time - link.skew() : time, Time());
}

engine::Failure failure_in(Table docket) {
  return {std::string(docket.text(docket::code)), std::string(docket.text(docket::words))};
}

}  // namespace

Result<Side::Taken> Station::take(Link& link, const Parcel& parcel) {
  const Message& message = parcel.message;
  if (message.exchange == kind::message) {
    return take_message(link, parcel);
  }
  const bus::System* system = bus_.directory().find_system(address_);
  if (system == nullptr) {
    return fail(Errc::not_found, "there is no system '{}' any more", address_);
  }
  engine::Publication publication;
  WAYBILL_TRY(publication.take({.properties = message.properties}));
  if (message.exchange == kind::report) {
    WAYBILL_TRY(take_report(link, *system->queue, message.body));
  } else if (message.exchange == kind::returned) {
    WAYBILL_TRY(take_back(*system->queue, message));
  } else if (message.exchange == kind::delayed) {
    const Table docket = message.annotations[docket_annotation].table();
    bus_.tell_source(*system->queue, {.properties = message.properties},
                     bus_.judge(failure_in(docket), true), true);
  } else if (message.exchange == kind::result) {
    const Table docket = message.annotations[docket_annotation].table();
    engine::allow_resend(bus_.engine().context(), {.annotations = docket},
                         static_cast<MessageId>(docket.integer(docket::id)));
    if (auto result = bus::take_result(bus_, link.client().user_name(), address_,
                                       publication.properties(), message.body)) {
      stations_.results_.add(address_, bus_.engine().context().clock.now(), std::move(*result));
    }
  } else {
    return fail(Errc::bad_frame, "a parcel is of no known kind");
  }
  return Taken::stored;
}

Result<Side::Taken> Station::take_message(Link& link, const Parcel& parcel) {
  engine::Context& context = bus_.engine().context();
  const Message message{.exchange = engine::bus_exchange,
                        .properties = parcel.message.properties,
                        .body = parcel.message.body,
                        .arrived = context.clock.now()};
  engine::Publication publication;
  WAYBILL_TRY(publication.take(message));
  publication.is_first_hop = publication.is_relayed = true;
  const size_t most = context.settings.max_message_size;
  const auto published =
      message.body.size() <= most
          ? link.session().publish(publication, false)
          : fail(ErrorCode::too_large, "the body is over {}; send it as a file", format_size(most));
  if (!published) {
    if (bus_.system_of(link.client().user()) == nullptr) {
      return std::unexpected(published.error());
    }
    note_arrival(link, bus::park_refused(bus_, message, link.client().user(), published.error()),
                 parcel);
  } else if (published->waits || published->refused) {
    return published->waits ? Taken::wait : Taken::hold;
  } else if (!published->duplicate) {
    note_arrival(link, published->id, parcel);
  }
  return Taken::stored;
}

void Station::note_arrival(Link& link, MessageId id, const Parcel& parcel) {
  engine::Context& context = bus_.engine().context();
  const Relay relay{
      .step = Relay::Step::accepted,
      .time = std::min(by_own_clock(parcel.message.arrived, link), context.clock.now())};
  context.events.record({.kind = EventKind::relayed,
                         .lasting = true,
                         .id = id,
                         .user = link.client().user_name(),
                         .relay = &relay});
}

Result<> Station::take_report(Link& link, engine::Queue& queue, Bytes report) {
  engine::Context& context = bus_.engine().context();
  for (ByteReader reader(report); !reader.at_end();) {
    auto note = Note::read(reader);
    WAYBILL_TRY(note);
    if (note->is == Note::Is::copies) {
      note_copies(note->message_id, note->count);
      continue;
    }
    Relay& relay = note->relay;
    relay.time = std::min(by_own_clock(relay.time, link), context.clock.now());
    relay.due = by_own_clock(relay.due, link);
    queue.note_version({.lineage = note->lineage, .version = note->version});
    if (relay.step > Relay::Step::stored && note->id < context.store.next_id()) {
      context.events.record({.kind = EventKind::relayed,
                             .lasting = true,
                             .id = note->id,
                             .queue = &queue.traced(),
                             .user = link.client().user_name(),
                             .relay = &relay});
    }
  }
  return {};
}

void Station::note_copies(Bytes message_id, uint64_t count) {
  const auto record = [&events = bus_.engine().context().events,
                       count](const trace::Answer& answer) {
    for (const trace::Journey& journey : answer.journeys) {
      events.record(
          {.kind = EventKind::duplicate, .lasting = true, .id = journey.sequence, .count = count});
    }
  };
  stations_.tracer_.store().search(
      {.id = std::string(message_id), .source = address_, .limit = 1, .patient = true}, record);
}

Result<> Station::take_back(engine::Queue& queue, const Message& message) {
  engine::Context& context = bus_.engine().context();
  const Table docket = message.annotations[docket_annotation].table();
  // After the hub is restored from a backup, its ids may not have come so far.
  const auto known = [&](Bytes name) {
    const auto id = static_cast<MessageId>(docket.integer(name));
    return id < context.store.next_id() ? id : MessageId{};
  };
  const MessageId id = known(docket::id);
  TableWriter annotations;
  annotations
      .integer(annotation::origin, static_cast<int64_t>(std::min(known(annotation::origin), id)))
      .integer(annotation::retries,
               std::clamp<int64_t>(docket.integer(annotation::retries), 0, INT32_MAX))
      .text(annotation::filter_keys, docket.text(annotation::filter_keys));
  engine::Publication publication;
  WAYBILL_TRY(publication.take({.properties = message.properties}));
  const Bytes type = publication.properties().headers().text(envelope::data_type);
  if (!publication.properties().persistent()) {
    return fail(Errc::bad_frame, "a returned message is not persistent");
  }
  queue.take_back(
      {engine::bus_exchange, type.substr(0, UINT8_MAX), message.properties, message.body,
       annotations.view(), std::min(message.arrived, context.clock.now())},
      id, bus_.judge(failure_in(docket), !docket.flag(docket::is_final)));
  return {};
}

}  // namespace waybill::link
