// One journal's tables in memory, on a primary with a synchronous standby, which promise no more
// than PostgreSQL does. A call that fails may have done nothing, may be done later, or may be on
// the primary alone, where it shows until a failover takes it back.
#pragma once

#include <functional>

#include "fakes/chance.hpp"
#include "postgres/tables.hpp"

namespace waybill::simulation {

class FakeDatabase : public postgres::Tables {
 public:
  // What a broker that lacked a step would do to the database.
  struct Sabotage {
    bool skips_fence = false;
    bool skips_fresh_write = false;  // it only looks whether a batch in doubt is there
  };

  FakeDatabase(fakes::Chance& chance, const Sabotage& sabotage)
      : chance_(chance), sabotage_(sabotage) {}

  // Gives the journal to a new run, as a node does. A failover may take that back too.
  uint64_t adopt();
  uint64_t used() const;

  Result<> append(uint64_t run, uint64_t number, const postgres::Batch& batch) override;
  Result<std::optional<uint64_t>> touch(uint64_t run) override;
  Result<std::vector<Listed>> files() override;
  Result<> read(const std::string& part, uint64_t offset, std::span<char> into) override;
  Result<Documents> documents(const Range& range) override;
  Result<bool> sweep() override;
  void pause() override {}
  void interrupt() override {}

  uint64_t failure_one_in = 0;
  // What else happens just before each call, and just after each commit.
  std::function<void()> meanwhile = [] {};

 private:
  struct File {
    std::optional<std::string> name;
    std::optional<uint64_t> size;
    std::string bytes;
  };

  struct State {
    uint64_t run = 0;
    uint64_t batch = 0;
    std::map<std::string, File> files;
    std::map<std::pair<std::string, std::string>, std::string> documents;
  };

  struct Straggler {
    uint64_t run;
    uint64_t number;
    postgres::Batch batch;
  };

  Result<> call();
  void leave_standby_behind();
  bool apply(uint64_t run, uint64_t number, const postgres::Batch& batch);

  fakes::Chance& chance_;
  const Sabotage sabotage_;
  State primary_;
  std::optional<State> standby_;  // while it is behind
  std::vector<Straggler> stragglers_;
  uint64_t runs_ = 0;
};

}  // namespace waybill::simulation
