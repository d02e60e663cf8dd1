// What was sent, what came back, and how long it took. It knows no protocol. Every message passes
// through here, so it is all inline.
#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <vector>

#include "generator/clock.hpp"
#include "generator/histogram.hpp"
#include "generator/options.hpp"
#include "generator/sequence_set.hpp"
#include "wire/encoding.hpp"

namespace bench {

// The first 16 bytes of every body. The rest is a fixed pseudo-random filler.
struct Stamp {
  static constexpr int sequence_bits = 48;

  uint64_t sequence() const { return id & ((uint64_t{1} << sequence_bits) - 1); }
  uint64_t producer() const { return id >> sequence_bits; }

  uint64_t id = 0;
  uint64_t sent_ns = 0;
};
static_assert(sizeof(Stamp) == 16);

class Ledger {
 public:
  struct Producer {
    uint64_t& slot(uint64_t sequence) { return waiting[sequence & (waiting.size() - 1)]; }

    uint64_t sent = 0;
    uint64_t settled = 0;           // every sequence below this was confirmed or refused
    uint64_t reached = 0;           // over its queues, the sum of the highest sequence seen + 1
    std::vector<uint64_t> waiting;  // ring of send times; 0 once settled
  };

  // A body that comes in parts. Each is checked where it lies, since putting them together would
  // make the generator the limit.
  struct Arrival {
    Stamp stamp;
    size_t size = 0;
    bool is_intact = true;
  };

  explicit Ledger(const Options& options)
      : producers(options.producers),
        body(options.size, 0),
        options_(options),
        streams_(options.producers * options.copies()),
        next_(options.producers * options.subscriptions()) {
    uint64_t state = 1;
    for (char& byte : body) {
      state = state * 6364136223846793005 + 1442695040888963407;
      byte = static_cast<char>(state >> 56);
    }
    for (size_t id = 0; id < producers.size(); ++id) {
      Producer& producer = producers[id];
      producer.waiting.resize(std::bit_ceil(options.confirm));
      if (options.recovers) {
        producer.sent = options.progress[id].sent;
      } else if (options.mode == "consume") {
        producer.sent = options.count / options.producers;
      }
      sent += producer.sent;
    }
  }

  Stamp send(uint64_t id, uint64_t when_ns) {
    Producer& producer = producers[id];
    producer.slot(producer.sent) = when_ns;
    ++sent;
    return {.id = id << Stamp::sequence_bits | producer.sent++, .sent_ns = when_ns};
  }

  void settle(uint64_t id, uint64_t sequence, bool and_earlier, bool accepted) {
    Producer& producer = producers[id];
    if (sequence >= producer.sent || sequence < producer.settled ||
        (!and_earlier && producer.slot(sequence) == 0)) {
      ++stray_confirms;
      return;
    }
    for (uint64_t each = and_earlier ? producer.settled : sequence; each <= sequence; ++each) {
      uint64_t& sent_ns = producer.slot(each);
      if (sent_ns != 0) {
        time(confirm_latency, sent_ns);
        ++(accepted ? confirmed : refused);
        sent_ns = 0;
      }
    }
    while (producer.settled < producer.sent && producer.slot(producer.settled) == 0) {
      ++producer.settled;
    }
  }

  void add_part(Arrival& arrival, Bytes part) const {
    if (arrival.size < sizeof(Stamp)) {
      size_t count = part.copy(reinterpret_cast<char*>(&arrival.stamp) + arrival.size,
                               sizeof(Stamp) - arrival.size);
      arrival.size += count;
      part.remove_prefix(count);
    }
    arrival.is_intact = arrival.is_intact && Bytes(body).substr(arrival.size).starts_with(part);
    arrival.size += part.size();
  }

  void deliver(uint64_t subscription, Bytes bytes) {
    Arrival arrival{.size = bytes.size()};
    if (bytes.size() == body.size()) {
      std::memcpy(&arrival.stamp, bytes.data(), sizeof(Stamp));
      arrival.is_intact = bytes.substr(sizeof(Stamp)) == Bytes(body).substr(sizeof(Stamp));
    }
    deliver(subscription, arrival);
  }

  void deliver(uint64_t subscription, const Arrival& arrival) {
    const Stamp& stamp = arrival.stamp;
    if (!arrival.is_intact || arrival.size != body.size() || !was_sent(stamp)) {
      ++corrupt;
      return;
    }
    uint64_t id = stamp.producer();
    uint64_t sequence = stamp.sequence();
    // 32-bit division is several times faster on some processors.
    auto queues = static_cast<uint32_t>(options_.queues);
    uint32_t queue = static_cast<uint32_t>(subscription) % queues;
    if (subscription >= options_.subscriptions() ||
        (!options_.fanout && queue != static_cast<uint32_t>(id) % queues)) {
      ++misrouted;
      return;
    }

    Stream& stream = streams_[options_.fanout ? id * queues + queue : id];
    if (!stream.seen.insert(sequence)) {
      ++duplicate;
      return;
    }
    if (delivered++ == 0) {
      first_delivery_ns = now_ns;
    }
    if (sequence >= stream.reached) {
      producers[id].reached += sequence + 1 - stream.reached;
      stream.reached = sequence + 1;
    }

    // Order is promised only between one producer and one subscription.
    uint64_t& next = next_[subscription * producers.size() + id];
    if (sequence < next) {
      ++out_of_order;
    } else {
      next = sequence + 1;
    }
    time(latency, stamp.sent_ns);
  }

  // Deliveries that are owed.
  uint64_t undelivered() const {
    if (options_.recovers) {
      return missing_survivors();
    }
    return options_.consumes ? sent * options_.copies() - delivered : 0;
  }

  uint64_t unconfirmed() const {
    return options_.publishes && options_.confirm > 0 ? sent - confirmed - refused : 0;
  }

  bool expects_more() const {
    return (options_.recovers && delivered < queued) || undelivered() > 0 || unconfirmed() > 0;
  }

  // Not for fanout, where a producer has several streams.
  Progress progress(uint64_t id) const {
    return {.delivered = streams_[id].seen.first_missing(),
            .confirmed = producers[id].settled,
            .sent = producers[id].sent};
  }

  std::vector<Producer> producers;
  std::string body;
  uint64_t now_ns = 0;                // when the bytes being parsed were read
  uint64_t timed_from_ns = never_ns;  // latency counts for messages stamped from here on
  uint64_t first_delivery_ns = 0;
  uint64_t sent = 0;
  uint64_t confirmed = 0;
  uint64_t delivered = 0;
  uint64_t refused = 0;
  uint64_t stray_confirms = 0;
  uint64_t duplicate = 0;
  uint64_t out_of_order = 0;
  uint64_t corrupt = 0;
  uint64_t misrouted = 0;
  uint64_t blocked = 0;  // times the broker asked producers to pause
  uint64_t queued = 0;   // AMQP: messages the broker counted when the queues were declared
  uint64_t left = 0;     // AMQP: messages the broker counted when the queues were deleted
  Histogram latency;
  Histogram confirm_latency;

 private:
  // One producer's messages in one queue.
  struct Stream {
    SequenceSet seen;
    uint64_t reached = 0;
  };

  bool was_sent(const Stamp& stamp) const {
    return stamp.producer() < producers.size() &&
           stamp.sequence() < producers[stamp.producer()].sent;
  }

  void time(Histogram& histogram, uint64_t since_ns) const {
    if (since_ns >= timed_from_ns && since_ns <= now_ns) {
      histogram.add(now_ns - since_ns);
    }
  }

  uint64_t missing_survivors() const {
    uint64_t missing = 0;
    for (size_t id = 0; id < producers.size(); ++id) {
      const Progress& before = options_.progress[id];
      for (uint64_t sequence = before.delivered; sequence < before.confirmed; ++sequence) {
        missing += streams_[id].seen.contains(sequence) ? 0U : 1U;
      }
    }
    return missing;
  }

  const Options& options_;
  std::vector<Stream> streams_;
  std::vector<uint64_t> next_;
};

}  // namespace bench
