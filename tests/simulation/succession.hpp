// One seeded life of a cluster's journal, which run after run adopts. Nobody tells those that are
// deposed, so they go on working until the fence stops them. An adoption may come at any instant,
// even in the middle of a commit or of another's recovery.
#pragma once

#include <set>

#include "simulation/fake_database.hpp"
#include "storage/limits.hpp"

namespace waybill::simulation {

class Succession {
 public:
  Succession(uint64_t seed, const FakeDatabase::Sabotage& sabotage, bool narrates);
  ~Succession();

  // Throws a Violation.
  void run();

 private:
  class Owner;

  void step();
  // Null if it was deposed before it had recovered.
  Owner* adopt();
  void finish();

  fakes::Chance chance_;
  FakeDatabase database_;
  const bool narrates_;
  storage::Limits limits_;
  std::vector<std::unique_ptr<Owner>> owners_;
  uint64_t newest_started_ = 0;  // run
  bool is_adopting_ = false;

  // Messages, by their serial numbers.
  uint64_t last_serial_ = 0;
  std::set<uint64_t> confirmed_;
  std::set<uint64_t> delivered_;
  std::set<uint64_t> removed_;  // for good: a sync has covered the acknowledgement
};

}  // namespace waybill::simulation
