// Seeded choices that come out the same on every machine and library.
#pragma once

#include <cstdint>
#include <iterator>
#include <random>

namespace waybill::fakes {

class Chance {
 public:
  explicit Chance(uint64_t seed) : generator_(seed) {}

  uint64_t below(uint64_t bound) { return generator_() % bound; }
  uint64_t between(uint64_t least, uint64_t most) { return least + below(most - least + 1); }
  bool one_in(uint64_t times) { return times > 0 && below(times) == 0; }

  template <typename Range>
  auto& pick(Range& range) {
    return *std::next(std::begin(range), below(std::size(range)));
  }

 private:
  std::mt19937_64 generator_;
};

}  // namespace waybill::fakes
