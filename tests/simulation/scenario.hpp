// One seeded life of a broker: random work, faults and restarts, and then a drain that must
// account for every message and give the disk back.
#pragma once

#include "simulation/operator.hpp"
#include "simulation/participant.hpp"
#include "simulation/tenant.hpp"

namespace waybill::simulation {

// A step that the broker is made to leave out.
struct Sabotage {
  fakes::FakeDisk::Sabotage disk;
  std::optional<storage::Rider::Seat> unseated;  // this rider never reaches the journal
  FakeDatabase::Sabotage database;
};

class Scenario {
 public:
  // Every fifth seed has its journal in a database, as in a cluster.
  Scenario(uint64_t seed, const Sabotage& sabotage, bool narrates);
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
  void choose_features();
  void step();
  void review();
  void start();
  Result<> start_machine();
  void reconcile();
  void clear_away();
  void audit_journeys();

  // ending.cpp
  void finish();
  void rest();
  void let_clients_finish();
  void empty_queues();
  void drain(engine::Queue& queue);

  // actions.cpp
  void define_retry_policy();
  engine::Queue& declare(const std::string& name, bool durable);
  engine::Queue& any_queue();
  Participant& anyone() { return *machine_.chance.pick(participants_); }
  void join();

  Participant::Outgoing make_outgoing(bool to_all, const std::string& key);
  void publish();
  void resend();
  void get();
  void refuse();
  void consume() { anyone().consume(any_queue()); }
  void cancel() { anyone().cancel(); }
  void settle() { anyone().settle(); }
  void end_transaction() { anyone().end_transaction(!machine_.chance.one_in(4)); }
  void reconnect();
  void purge();
  void replace_queue();
  void demand_sync();
  void check_counts() { operator_.check_counts(any_queue()); }
  void browse();
  void start_job();
  void cancel_job() { operator_.cancel_some_job(); }
  void work();
  void pass_time();
  void squeeze_disk();
  void doom();
  void crash();
  void stop_and_damage();

  Model model_;
  fakes::FakeMachine machine_;
  Witness witness_{model_, machine_.clock};
  Operator operator_{machine_, model_, witness_};
  const Sabotage sabotage_;
  std::optional<FakeDatabase> database_;
  Tenant tenant_{machine_};
  std::vector<Action> actions_;
  std::vector<std::unique_ptr<Participant>> participants_;
  std::vector<std::string> queues_;
  std::deque<std::pair<storage::Ticket, size_t>> awaited_;  // and the changes that each covers
  fakes::FakeDisk::Faults usual_faults_;
  engine::RetryPolicy retry_policy_{.name = "again"};
  std::vector<Participant::Outgoing> sent_with_id_;
  // One in so many; zero for none.
  uint64_t retrying_queues_ = 0;
  uint64_t delayed_messages_ = 0;
  uint64_t messages_with_id_ = 0;
  uint64_t last_serial_ = 0;
  uint64_t last_queue_ = 0;
  bool syncs_fail_ = false;  // at some time in this scenario
  bool narrates_;
};

}  // namespace waybill::simulation
