#include "trace/transcript.hpp"

#include "base/buffer.hpp"
#include "trace/vocabulary.hpp"

namespace waybill::trace {
namespace {

// To be raised with any change of the lists below.
constexpr uint8_t version = 1;

template <typename Thing, typename Wanted>
concept Is = std::same_as<std::remove_const_t<Thing>, Wanted>;

auto fields_of(Is<QueueName> auto& it) {
  return std::tie(it.id, it.host, it.name, it.stored);
}

auto fields_of(Is<Recipient> auto& it) {
  return std::tie(it.queue, it.id, it.state, it.since, it.attempts, it.cause, it.due, it.passed_to,
                  it.parts, it.part, it.is_at_adapter, it.is_elsewhere);
}

auto fields_of(Is<Step> auto& it) {
  return std::tie(it.text, it.time, it.address, it.queue, it.user, it.cause, it.attempt, it.due,
                  it.count, it.part, it.hop, it.node);
}

auto fields_of(Is<Journey> auto& it) {
  return std::tie(it.sequence, it.id, it.host, it.source, it.user, it.address, it.correlation_id,
                  it.object_id, it.data_type, it.arrived, it.durable, it.state, it.recipients,
                  it.steps, it.steps_left_out, it.parts_left_out, it.has_arrival, it.found_at);
}

auto fields_of(Is<Answer> auto& it) {
  return std::tie(it.journeys, it.next, it.incomplete);
}

auto fields_of(Is<Query> auto& it) {
  return std::tie(it.sequence, it.id, it.correlation_id, it.object_id, it.data_type, it.source,
                  it.recipient, it.host, it.state, it.since, it.until, it.after, it.limit,
                  it.with_steps, it.patient, it.origins);
}

template <typename Thing>
concept Optional = std::same_as<Thing, std::optional<typename Thing::value_type>>;

template <typename Thing>
void write(Buffer& out, const Thing& thing) {
  if constexpr (std::is_scalar_v<Thing>) {
    out.append_varint(static_cast<uint64_t>(thing));
  } else if constexpr (Is<Thing, Time>) {
    write(out, milliseconds_of(thing));
  } else if constexpr (std::convertible_to<Thing, Bytes>) {
    write(out, thing.size());
    out.append(thing);
  } else if constexpr (Optional<Thing>) {
    write(out, thing.has_value());
    if (thing) {
      write(out, *thing);
    }
  } else if constexpr (std::ranges::range<Thing>) {
    write(out, thing.size());
    for (const auto& item : thing) {
      write(out, item);
    }
  } else {
    std::apply([&](const auto&... fields) { (write(out, fields), ...); }, fields_of(thing));
  }
}

template <typename Thing>
void read(ByteReader& in, Thing& thing) {
  if constexpr (std::is_scalar_v<Thing>) {
    thing = static_cast<Thing>(in.varint());
  } else if constexpr (Is<Thing, Time>) {
    thing = Time(Duration(in.varint()));
  } else if constexpr (Is<Thing, Bytes>) {
    thing = find_text(in.bytes(in.varint()));
  } else if constexpr (Is<Thing, std::string>) {
    thing = in.bytes(in.varint());
  } else if constexpr (Optional<Thing>) {
    if (in.varint() != 0) {
      read(in, thing.emplace());
    }
  } else if constexpr (std::ranges::range<Thing>) {
    for (uint64_t left = in.varint(); left > 0 && in.ok(); --left) {
      read(in, thing.emplace_back());
    }
  } else {
    std::apply([&](auto&... fields) { (read(in, fields), ...); }, fields_of(thing));
  }
}

template <typename Thing>
std::string write_whole(const Thing& thing) {
  Buffer out;
  write(out, version);
  write(out, thing);
  return std::string(out.view());
}

template <typename Thing>
std::optional<Thing> read_whole(Bytes transcript) {
  ByteReader in(transcript);
  if (in.varint() != version) {
    return std::nullopt;
  }
  Thing thing;
  read(in, thing);
  return in.finished() ? std::optional(std::move(thing)) : std::nullopt;
}

}  // namespace

std::string transcript_of(const Query& query) {
  return write_whole(query);
}

std::string transcript_of(const Answer& answer) {
  return write_whole(answer);
}

std::optional<Query> read_query(Bytes transcript) {
  return read_whole<Query>(transcript);
}

std::optional<Answer> read_answer(Bytes transcript) {
  return read_whole<Answer>(transcript);
}

}  // namespace waybill::trace
