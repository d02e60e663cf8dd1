// Counts what passes through a queue, an exchange or a client, and remembers a day of it. An idle
// meter keeps no samples. The engine's thread only.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "base/clock.hpp"

namespace waybill::engine {

enum class Count : uint8_t {
  publish,
  publish_out,
  deliver,
  deliver_no_ack,
  get,
  get_no_ack,
  ack,
  redeliver,
  drop_unroutable,
  return_unroutable,
  // These go up and down.
  ready,
  unacknowledged,
  // Of a connection.
  bytes_received,
  bytes_sent,
};

class Meter {
 public:
  static constexpr std::chrono::seconds interval = 5s;
  static constexpr std::chrono::seconds memory = 24h;

  struct Counts : std::array<uint64_t, 14> {
    using array::operator[];
    uint64_t operator[](Count count) const { return (*this)[std::to_underlying(count)]; }
  };

  struct Sample {
    std::chrono::seconds uptime;
    Counts counts;
  };

  void add(Count count) { ++counts_[std::to_underlying(count)]; }
  void set(Count count, uint64_t value) { counts_[std::to_underlying(count)] = value; }
  void include(const Meter& other) {
    std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
  }
  const Counts& counts() const { return counts_; }

  // Once an interval.
  void sample(Duration uptime, bool keeps_history);
  // The change a second, between the last two samples.
  double rate(Count count) const;
  // Oldest first, and only where something changed. Older ones are further apart.
  std::vector<Sample> history() const;

 private:
  struct Past {
    Counts previous{};
    Sample last{};
    std::string packed;  // each sample as its difference from the one before
    std::chrono::seconds packed_until{};
    uint8_t since_thinning = 0;
  };

  void thin(std::chrono::seconds now);

  Counts counts_{};
  std::unique_ptr<Past> past_;
};

}  // namespace waybill::engine
