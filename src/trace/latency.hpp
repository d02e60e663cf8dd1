// How long messages stay in the broker, as a histogram for each address. One thread.
#pragma once

#include <array>

#include "base/containers.hpp"
#include "message/message.hpp"
#include "trace/addresses.hpp"

namespace waybill::trace {

class Latency {
 public:
  static constexpr auto bounds_ms = std::to_array<int64_t>(
      {1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10'000, 60'000, 600'000, 3'600'000});
  // Clients choose the addresses, so past this many they share one row.
  static constexpr size_t most_addresses = 1000;
  static constexpr Bytes other_addresses = "(other)";

  struct Histogram {
    uint64_t count = 0;
    uint64_t sum_ms = 0;
    // Each has those above the bound before it. The last has no bound.
    std::array<uint64_t, bounds_ms.size() + 1> buckets{};
  };

  Latency() = default;
  explicit Latency(std::vector<std::string> patterns) : filter_(std::move(patterns), {}) {}

  // Under the queue's name if that matches, or else under the address that it was sent to.
  void count(Bytes queue, const Message& message, Time left);
  const TextMap<Histogram>& rows() const { return rows_; }

 private:
  void add(Bytes address, Duration stay);

  AddressFilter filter_;
  TextMap<Histogram> rows_;
};

}  // namespace waybill::trace
