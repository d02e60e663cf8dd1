// What waits in an outbox, and is sent as it is stored. Any thread.
#pragma once

#include "cluster/frames.hpp"
#include "engine/publication.hpp"

namespace waybill::cluster {

// What a publication's sender has said of it.
struct Marks {
  static Marks of(const engine::Publication& from) {
    return {from.expendable, from.all_or_none, from.goes_ahead, from.is_first_hop, from.is_relayed};
  }
  void put_on(engine::Publication& onto) const {
    onto.expendable = expendable;
    onto.all_or_none = all_or_none;
    onto.goes_ahead = goes_ahead;
    onto.is_first_hop = is_first_hop;
    onto.is_relayed = is_relayed;
  }

  bool expendable = false;
  bool all_or_none = false;
  bool goes_ahead = false;
  bool is_first_hop = false;
  bool is_relayed = false;
};

enum class ParcelKind : uint8_t {
  // These go on with Marks, a due time, a route as a text, and the message. A route has a host, a
  // user and the ids of queues.
  published,
  moved,
  // For the main engine's duplicate filter: the keys of a message that has failed for good.
  withdrawal,
};

}  // namespace waybill::cluster
