// The packet ids of a session's unfinished exchanges, both ways. Those of QoS 2 are noted as they
// change, and those of QoS 1 when a connection ends. The engine's thread only.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "base/containers.hpp"
#include "base/ids.hpp"
#include "protocols/mqtt/notes.hpp"
#include "protocols/mqtt/packet.hpp"

namespace waybill::mqtt {

class Flights {
 public:
  struct Flight {
    uint64_t tag = 0;  // of its delivery on this connection, if it has had one
    // Zero if it need not come back to this session. Once it is released, its turn.
    MessageId message{};
    Type awaits = Type::puback;
    bool is_noted = false;
  };

  explicit Flights(Notes& notes) : notes_(notes) {}

  void restore(Notes::Kind kind, Bytes name, Bytes note);

  // From the client, at QoS 2.
  bool has_received(uint16_t id) const { return received_.contains(id); }
  void note_received(uint16_t id);
  void forget_received(uint16_t id);

  // To the client.
  void number_from(uint16_t last) { last_id_ = last; }
  uint16_t next_id() {
    ++last_id_;
    while (last_id_ == 0 || sent_.contains(last_id_)) {
      ++last_id_;
    }
    return last_id_;
  }
  void add(uint16_t id, const Flight& flight) {
    Flight& added = sent_.emplace(id, flight).first->second;
    if (flight.awaits == Type::pubrec) [[unlikely]] {
      note(id, added);
    }
  }
  // Valid until the next add().
  Flight* find(uint16_t id) {
    const auto found = sent_.find(id);
    return found != sent_.end() ? &found->second : nullptr;
  }
  // From now on it awaits PUBCOMP.
  void release(uint16_t id, Flight& flight);
  void finish(uint16_t id, const Flight& flight);

  size_t released_count() const { return released_; }
  // In the order of their release.
  std::vector<uint16_t> released() const;

  // Gives back the memory of empty tables.
  void shrink();
  // The connection has ended, so what it did not acknowledge is owed to the next.
  void interrupt();
  size_t owed_count() const { return owed_.size(); }
  // The id that the message was sent under, or zero.
  uint16_t owed_id(MessageId message) const;
  void resend(uint16_t id, uint64_t tag);
  // For those whose messages have left the queue some other way. The client may be keeping the id
  // of one at QoS 2, and would take the next message under it for a copy. So these are released,
  // and their ids returned.
  std::vector<uint16_t> give_up_owed();

 private:
  void note(uint16_t id, Flight& flight);

  Notes& notes_;
  boost::unordered_flat_set<uint16_t> received_;
  boost::unordered_flat_map<uint16_t, Flight> sent_;
  boost::unordered_flat_map<MessageId, uint16_t> owed_;
  MessageId last_turn_{};
  uint16_t released_ = 0;
  uint16_t last_id_ = 0;
};

}  // namespace waybill::mqtt
