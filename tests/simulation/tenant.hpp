// Runs a fake machine on a journal in the database, with the machine's own disk as its scratch.
#pragma once

#include "fakes/fake_machine.hpp"
#include "postgres/journal_store.hpp"
#include "simulation/fake_database.hpp"

namespace waybill::simulation {

class Tenant {
 public:
  explicit Tenant(fakes::FakeMachine& machine) : machine_(machine) {}
  Tenant(const Tenant&) = delete;
  ~Tenant() { machine_.kill(); }

  Result<> start(FakeDatabase& database, uint64_t run) {
    machine_.kill();
    store_ = postgres::JournalStore::make(database, machine_.disk, run);
    machine_.places = {&store_->journal(), &store_->trace(), &store_->catalog()};
    machine_.limits = postgres::fit_to_database(machine_.limits);
    WAYBILL_TRY(store_->open());
    return machine_.start();
  }

 private:
  fakes::FakeMachine& machine_;
  std::unique_ptr<postgres::JournalStore> store_;
};

}  // namespace waybill::simulation
