#include "protocols/mqtt/flights.hpp"

namespace waybill::mqtt {
namespace {

using Kind = Notes::Kind;

Bytes name_of(const uint16_t& id) {
  return {reinterpret_cast<const char*>(&id), sizeof id};
}

}  // namespace

void Flights::restore(Kind kind, Bytes name, Bytes note) {
  const auto id = load<uint16_t>(name.data());
  if (kind == Kind::received) {
    received_.insert(id);
    return;
  }
  ByteReader reader(note);
  const Flight flight{0, reader.read<MessageId>(), reader.read<Type>(), true};
  sent_.emplace(id, flight);
  if (flight.awaits == Type::pubcomp) {
    ++released_;
    last_turn_ = std::max(last_turn_, flight.message);
  } else {
    owed_.emplace(flight.message, id);
  }
}

void Flights::note_received(uint16_t id) {
  received_.insert(id);
  notes_.put(Kind::received, name_of(id), "+");
}

void Flights::forget_received(uint16_t id) {
  received_.erase(id);
  notes_.erase(Kind::received, name_of(id));
}

void Flights::note(uint16_t id, Flight& flight) {
  std::array<char, sizeof flight.message + sizeof flight.awaits> bytes{};
  put(put(bytes.data(), flight.message), flight.awaits);
  notes_.put(Kind::sent, name_of(id), {bytes.data(), bytes.size()});
  flight.is_noted = true;
}

void Flights::release(uint16_t id, Flight& flight) {
  last_turn_ = last_turn_ + 1;
  flight = {.message = last_turn_, .awaits = Type::pubcomp};
  ++released_;
  note(id, flight);
}

void Flights::finish(uint16_t id, const Flight& flight) {
  if (flight.is_noted) [[unlikely]] {
    released_ -= flight.awaits == Type::pubcomp ? 1 : 0;
    notes_.erase(Kind::sent, name_of(id));
  }
  sent_.erase(id);
}

std::vector<uint16_t> Flights::released() const {
  std::vector<uint16_t> ids;
  for (const auto& [id, flight] : sent_) {
    if (flight.awaits == Type::pubcomp) {
      ids.push_back(id);
    }
  }
  std::ranges::sort(ids, {}, [&](uint16_t id) { return sent_.at(id).message; });
  return ids;
}

void Flights::interrupt() {
  erase_if(sent_, [](const auto& item) { return item.second.message == MessageId{}; });
  for (auto& [id, flight] : sent_) {
    if (std::exchange(flight.tag, 0) != 0) {
      owed_.emplace(flight.message, id);
      note(id, flight);
    }
  }
  shrink();
}

void Flights::shrink() {
  const auto free_if_empty = []<typename Table>(Table& table) {
    if (table.empty()) {
      table = Table();
    }
  };
  free_if_empty(received_);
  free_if_empty(sent_);
  free_if_empty(owed_);
}

uint16_t Flights::owed_id(MessageId message) const {
  const auto found = owed_.find(message);
  return found != owed_.end() ? found->second : 0;
}

void Flights::resend(uint16_t id, uint64_t tag) {
  Flight& flight = sent_.at(id);
  flight.tag = tag;
  owed_.erase(flight.message);
}

std::vector<uint16_t> Flights::give_up_owed() {
  std::vector<uint16_t> ids;
  for (const auto& [message, id] : std::exchange(owed_, {})) {
    if (Flight& flight = sent_.at(id); flight.awaits == Type::pubrec) {
      release(id, flight);
      ids.push_back(id);
    } else {
      finish(id, flight);
    }
  }
  return ids;
}

}  // namespace waybill::mqtt
