// Latencies in log-linear buckets: a value is reported at most 1/64 too high.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace bench {

class Histogram {
 public:
  void add(uint64_t ns) {
    auto shift = std::max<size_t>(7, std::bit_width(ns)) - 7;
    ++buckets_[shift * 64 + (ns >> shift)];
    ++total_;
  }

  bool empty() const { return total_ == 0; }

  double quantile_us(double quantile) const {
    uint64_t seen = 0;
    for (size_t i = 0; i < buckets_.size(); ++i) {
      seen += buckets_[i];
      if (seen > 0 && static_cast<double>(seen) >= quantile * static_cast<double>(total_)) {
        size_t shift = i < 128 ? 0 : i / 64 - 1;
        return static_cast<double>((i - shift * 64 + 1) << shift) / 1e3;
      }
    }
    return 0;
  }

 private:
  std::array<uint64_t, size_t{64} * 60> buckets_{};
  uint64_t total_ = 0;
};

}  // namespace bench
