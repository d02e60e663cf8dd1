#include "engine/ledger.hpp"

namespace waybill::engine {
namespace {

void encode(Buffer& out, Bytes key, Bytes note) {
  for (const Bytes part : {key, note}) {
    out.append_varint(part.size());
    out.append(part);
  }
}

}  // namespace

Ledger::Ledger(storage::Journal& journal) : journal_(journal) {
  journal.carry(Seat::ledger, *this);
}

Bytes Ledger::find(Bytes key) const {
  const auto found = notes_.find(key);
  return found != notes_.end() ? Bytes(found->second) : Bytes();
}

std::ranges::subrange<Ledger::Notes::const_iterator> Ledger::under(Bytes prefix) const {
  const auto begin = notes_.lower_bound(prefix);
  auto end = begin;
  while (end != notes_.end() && end->first.starts_with(prefix)) {
    ++end;
  }
  return {begin, end};
}

void Ledger::put(Bytes key, Bytes note) {
  if (apply(key, note)) {
    encode(changes_, key, note);
    journal_.note_rider();
  }
}

void Ledger::erase_under(Bytes prefix) {
  const auto range = under(prefix);
  for (const auto& [key, note] : range) {
    encode(changes_, key, {});
    journal_.note_rider();
  }
  notes_.erase(range.begin(), range.end());
}

bool Ledger::apply(Bytes key, Bytes note) {
  const auto place = notes_.lower_bound(key);
  const bool is_there = place != notes_.end() && place->first == key;
  if (note == (is_there ? Bytes(place->second) : Bytes())) {
    return false;
  }
  if (note.empty()) {
    notes_.erase(place);
  } else if (is_there) {
    place->second = note;
  } else {
    notes_.emplace_hint(place, key, note);
  }
  return true;
}

// The changes go along with everything, for a recovery that has to start from an older batch.
void Ledger::write(Buffer& out, bool everything, storage::Ticket /*batch*/) {
  out.append(std::exchange(changes_, {}).view());
  if (everything) {
    for (const auto& [key, note] : notes_) {
      encode(out, key, note);
    }
  }
}

void Ledger::restore(Bytes written) {
  for (ByteReader reader(written); !reader.at_end();) {
    const Bytes key = reader.bytes(reader.varint());
    apply(key, reader.bytes(reader.varint()));
  }
}

}  // namespace waybill::engine
