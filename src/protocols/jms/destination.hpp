// Where a client sends or subscribes: JMS's queues and topics, RabbitMQ's paths, and Artemis's bare
// names. Any thread.
#pragma once

#include <string>
#include <vector>

#include "message/message.hpp"

namespace waybill::jms {

inline constexpr Bytes topic_exchange = "amq.topic";
// A temporary queue's name starts so, as does a temporary topic's routing key.
inline constexpr Bytes temporary_prefix = "amq.temp.";
inline constexpr Bytes temp_queue_prefix = "/temp-queue/";
inline constexpr Bytes multicast = "MULTICAST";

struct Destination {
  enum class Kind : uint8_t {
    queue,  // declared on first use
    known_queue,
    topic,
    exchange,
  };

  // The four kinds that JMS has.
  enum class Type : uint8_t { queue, topic, temporary_queue, temporary_topic };

  static constexpr size_t most_in_composite = 64;

  // By its JMS name. A path such as /exchange/NAME/KEY overrules the type, and so do queue:// and
  // topic://. Artemis's ADDRESS::QUEUE is that queue.
  static Result<Destination> named(Type type, Bytes name);
  // The same for ActiveMQ's composite names, which have commas. It gives at least one.
  static Result<std::vector<Destination>> all_named(Type type, Bytes names);
  // Where a stored message was sent.
  static Destination of(const Message& message);

  // What named() would take to give this again.
  Type type() const;
  std::string name() const;

  // A path or a bare name. `type` is ANYCAST, MULTICAST or empty. The strings keep their memory
  // from call to call.
  Result<> parse(Bytes text, Bytes type);
  bool is_queue() const { return kind == Kind::queue || kind == Kind::known_queue; }
  bool is_temporary() const { return kind != Kind::exchange && key.starts_with(temporary_prefix); }
  // For a binding: a topic's last word may be ActiveMQ's `>`.
  std::string pattern() const;

  // Sets `to` to how a subscriber to this destination is told where a message was sent.
  void spell(std::string& to, Bytes sent_exchange, Bytes sent_key) const;

  bool operator==(const Destination&) const = default;

  Kind kind = Kind::queue;
  bool is_bare = false;
  std::string exchange;
  std::string key;   // a queue's name, or a routing key
  std::string feed;  // the topic that fills a virtual topic's queue
};

// The path to which the answer goes, for a message with this `reply_to`.
std::string reply_destination(Bytes reply_to);

}  // namespace waybill::jms
