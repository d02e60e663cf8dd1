// A connector that sends as its system, and what it gets for that. The engine's thread only.
//
// A source takes a bounded number of items in poll(), sends them, confirms each to where it came
// from once it is stored, and then calls poll_in() or failed(). It gives each item an id that is
// the same whenever it is read, so that a crash before the confirmation doubles nothing.
#pragma once

#include "connectors/fields.hpp"
#include "connectors/kind.hpp"

namespace waybill::connectors {

struct Item {
  Fields fields;  // the source's definition supplies those that are missing
  std::string body;
  // For a source that has no place for a refused item: the hub parks it with its other refusals.
  bool parks_if_refused = false;
  bool is_too_large = false;  // so its body has not been read
  Bytes guessed_type;         // a literal: the content type if nothing else gives one
  Fields fallbacks;           // for what neither the item nor the definition has
  // Encoded, for an item that has more than fields. Those then only supply what these lack.
  std::string properties;
};

struct Sent {
  std::string id;
  bool is_duplicate = false;
  // One that no retry can mend. Its `catalogued` code is set.
  std::optional<Error> refusal;
  // It is refused, but on disk. One that is too large is never parked, and must stay where it is.
  bool is_parked = false;
};

class Inlet {
 public:
  virtual ~Inlet() = default;

  // `done` is called later, in the order of sending, once the item is on disk or refused for good,
  // and never after the source is destroyed. A refusal that says to retry is waited out here.
  virtual void send(Item item, std::function<void(const Sent&)> done) = 0;
  // The largest body that the bus takes.
  virtual size_t most_bytes() const = 0;

  // A short note that survives restarts and edits. It reaches the disk no earlier than the items
  // that have been answered. Empty at first.
  virtual std::string cursor() const = 0;
  virtual void set_cursor(Bytes cursor) = 0;

  // Has poll() called after the delay, or later while a refusal is waited out, the adapter is
  // blocked or the disk is full. An earlier request stands.
  virtual void poll_in(Duration delay) = 0;
  // It has reached its system, with or without items.
  virtual void succeeded() = 0;
  // Has poll() called after a delay that grows with each failure, and raises an alert if they go
  // on. The cause is shown, so it must hold no secret.
  virtual void failed(std::string cause) = 0;
};

// It is destroyed when its definition changes and when the process stops, at any moment but
// inside one of its own calls. Its inlet outlives it.
class Source {
 public:
  virtual ~Source() = default;

  // Soon after it is made, and then as it asks.
  virtual void poll() = 0;
  // What its status has besides the usual.
  virtual json::object details() const { return {}; }
};

}  // namespace waybill::connectors
