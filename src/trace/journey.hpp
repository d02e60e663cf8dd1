// What the trace store says of a message, and how to ask for it. Any thread.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/containers.hpp"
#include "base/ids.hpp"
#include "base/pattern.hpp"

namespace waybill::trace {

// The least finished first.
enum class State : uint8_t { waiting, in_flight, retrying, parked, delivered, expired, dropped };

Bytes name_of(State state);
std::optional<State> parse_state(Bytes name);

// Where something happened to a message.
enum class Hop : uint8_t { source_adapter, hub, recipient_adapter, recipient };

Bytes name_of(Hop hop);

struct QueueName {
  uint64_t id = 0;
  std::string host;
  std::string name;
  bool stored = false;
};

// A message's stay in one queue.
struct Recipient {
  QueueName queue;
  MessageId id{};  // under which the queue has it, or last had it
  State state = State::waiting;
  Time since;
  uint32_t attempts = 0;  // retries so far
  std::string cause;
  std::optional<Time> due;
  std::vector<std::string> passed_to;  // the queues that have it instead
  // After a split, it stands for so many parts in this state, and the rest is that of the first.
  uint64_t parts = 0;
  std::string part;            // its id
  bool is_at_adapter = false;  // it has left the queue, and the recipient's adapter has it
  bool is_elsewhere = false;   // it has been sent to that queue's journal, which knows the rest
};

// Those that passed the message on, or are elsewhere, count only if there are no others.
State overall_state(const std::vector<Recipient>& recipients);

// What is absent is empty or zero.
struct Step {
  Bytes text;  // of the vocabulary
  Time time;
  std::string address;
  std::string queue;
  std::string user;
  std::string cause;
  uint32_t attempt = 0;
  std::optional<Time> due;
  uint64_t count = 0;  // of duplicates, failed tries, or what a route's steps made
  std::string part;    // the id of the part that it happened to
  Hop hop = Hop::hub;
  std::string node;  // that it was distributed from, or scaled down to
};

struct Journey {
  MessageId sequence{};
  std::string id;
  std::string host;
  std::string source;  // a system, or else `user`; empty if the arrival is no longer kept
  std::string user;
  std::string address;
  std::string correlation_id;
  std::string object_id;
  std::string data_type;
  Time arrived;
  bool durable = false;
  State state = State::dropped;
  std::vector<Recipient> recipients;
  std::vector<Step> steps;      // if they were asked for
  uint64_t steps_left_out = 0;  // from the middle of a very long journey, or routine ones of parts
  uint64_t parts_left_out = 0;  // copies of parts that were too many to follow

  // In a cluster each journal has a piece of it.
  bool has_arrival = false;
  bool is_sequel = false;  // it goes on from another journal's piece, which knows its source
  MessageId found_at{};    // the `after` that goes on behind it; zero if it does not meet the query
};

// Someone who may not see everything: only what it sent in these hosts, and what became of other
// messages in the queues that it may read.
struct Viewer {
  // Takes out what is not for its eyes. Returns whether anything is left.
  bool censor(Journey& journey) const;

  std::string user;
  TextMap<Pattern> readable;  // by host
  // If it is a system's: what that sent is its own, and it reads the queue of that name.
  std::string system;
  std::string system_host;
};

// Every condition that is given must hold.
struct Query {
  // Censors a whole journey, and checks the conditions that no single placing can settle.
  bool admits(Journey& journey) const;
  bool admits(const Recipient& one) const;
  // Whether what it asks for may be in a sequel alone, which then passes whatever the `source`.
  bool needs_sequels() const { return state || recipient; }

  std::optional<MessageId> sequence;  // its own, or one that it was stored under later
  std::optional<std::string> id;
  std::optional<std::string> correlation_id;
  std::optional<std::string> object_id;
  std::optional<std::string> data_type;
  std::optional<std::string> source;  // a user or a system
  std::optional<std::string> recipient;
  std::optional<std::string> host;
  std::optional<State> state;  // overall, or that of `recipient`
  std::optional<Time> since;   // of the arrival
  std::optional<Time> until;

  std::optional<MessageId> after;  // the `next` of an earlier answer
  size_t limit = 50;
  bool with_steps = false;
  bool patient = false;  // it takes as long as it needs to reach the limit or the end
  // If there are any, it answers all that it has of these journeys, uncensored, and of no others.
  std::vector<MessageId> origins;

  std::optional<Viewer> viewer;
  // Asked on the engine's thread about stored queues, since a crash can take away the event of a
  // deletion. Without it they are all taken to exist.
  std::function<bool(const QueueName&)> queue_exists;
};

struct Answer {
  std::vector<Journey> journeys;  // newest first
  std::optional<MessageId> next;  // there may be more
  bool incomplete = false;        // some of the files could not be read
};

// The ids under which some messages were placed in a queue. They may have left since.
struct Located {
  std::vector<MessageId> ids;         // ascending
  MessageId complete_from{};          // lower ids may be missing
  MessageId lasting_complete_from{};  // the same for lasting messages alone; never higher
};

}  // namespace waybill::trace
