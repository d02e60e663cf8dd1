#include "link/report.hpp"

#include "base/text.hpp"
#include "storage/entry.hpp"

namespace waybill::link {
namespace {

void write_text(Buffer& out, Bytes text) {
  const Bytes cut = cut_between_characters(text, UINT8_MAX);
  out.commit(put_short_string(out.reserve(1 + cut.size()), cut));
}

Time read_time(ByteReader& reader) {
  return Time(Duration(std::min(reader.varint(), storage::never_ms)));
}

}  // namespace

void Note::write(Buffer& out) const {
  out.append_value(is);
  if (is == Is::copies) {
    write_text(out, message_id);
    out.append_varint(count);
    return;
  }
  out.append_value(relay.step);
  for (const uint64_t number : std::initializer_list<uint64_t>{
           std::to_underlying(id), static_cast<uint64_t>(milliseconds_of(relay.time)),
           static_cast<uint64_t>(milliseconds_of(relay.due)), relay.attempt, lineage,
           to_zigzag(version)}) {
    out.append_varint(number);
  }
  write_text(out, relay.cause);
}

Result<Note> Note::read(ByteReader& reader) {
  Note note{reader.read<Is>()};
  if (note.is == Is::copies) {
    note.message_id = reader.short_string();
    note.count = reader.varint();
  } else {
    note.relay.step = reader.read<Relay::Step>();
    note.id = MessageId{reader.varint()};
    note.relay.time = read_time(reader);
    note.relay.due = read_time(reader);
    note.relay.attempt = static_cast<uint32_t>(reader.varint());
    note.lineage = reader.varint();
    note.version = static_cast<int64_t>(from_zigzag(reader.varint()));
    note.relay.cause = reader.short_string();
  }
  if (!reader.ok() || note.is > Is::copies || note.relay.step > Relay::Step::unreachable) {
    return fail(Errc::bad_frame, "a report is malformed");
  }
  return note;
}

}  // namespace waybill::link
