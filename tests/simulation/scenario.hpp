// One seeded life of a broker: random work, faults and restarts, and then a drain that must
// account for every message and give the disk back.
#pragma once

#include "simulation/participant.hpp"

namespace waybill::simulation {

class Scenario {
 public:
  Scenario(uint64_t seed, const fakes::FakeDisk::Sabotage& sabotage, bool narrates);
  ~Scenario();

  // Throws a Violation.
  void run();

 private:
  struct Action {
    const char* name;
    void (Scenario::*act)();
    uint64_t weight;
  };

  void choose_circumstances();
  void step();
  void start();
  void reconcile();
  void clear_away();
  void finish();
  void drain(engine::Queue& queue);
  void clear_parked(engine::Queue& queue);

  engine::Queue& declare(const std::string& name, bool durable);
  engine::Queue& any_queue();
  Participant& anyone() { return *machine_.chance.pick(participants_); }
  void join();

  void publish();
  void get();
  void consume() { anyone().consume(any_queue()); }
  void cancel() { anyone().cancel(); }
  void settle() { anyone().settle(); }
  void end_transaction() { anyone().end_transaction(!machine_.chance.one_in(4)); }
  void reconnect();
  void purge();
  void replace_queue();
  void demand_sync();
  void check_size();
  void work();
  void pass_time();
  void squeeze_disk();
  void doom();
  void crash();
  void stop_and_damage();

  Model model_;
  fakes::FakeMachine machine_;
  Witness witness_{model_, machine_.clock};
  std::vector<Action> actions_;
  std::vector<std::unique_ptr<Participant>> participants_;
  std::vector<std::string> queues_;
  std::deque<std::pair<storage::Ticket, size_t>> awaited_;  // and the changes that each covers
  fakes::FakeDisk::Faults usual_faults_;
  uint64_t last_serial_ = 0;
  uint64_t last_queue_ = 0;
  bool narrates_;
};

}  // namespace waybill::simulation
