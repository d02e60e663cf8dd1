// Someone who looks into queues and starts jobs while all else goes on, and checks both against the
// model.
#pragma once

#include "fakes/fake_machine.hpp"
#include "simulation/witness.hpp"

namespace waybill::simulation {

class Operator {
 public:
  using Listing = std::map<MessageId, Model::Stay>;

  Operator(fakes::FakeMachine& machine, Model& model, Witness& witness);

  // `done` is never called if the queue or the process goes first.
  void browse(engine::Queue& queue, Part part, std::function<void(Listing)> done);
  void check_counts(const engine::Queue& queue);

  // Any job that the part allows. A move goes to `other`.
  void start_some_job(engine::Queue& queue, const engine::Queue& other);
  void drop_all(engine::Queue& queue, Part part);
  void cancel_some_job();
  // Checks the counts of the jobs, and what those that have ended left behind. Returns whether any
  // still runs.
  bool review_jobs();
  // What a job has counted tells which of its steps a crash has left.
  void reconcile_jobs();

 private:
  struct Walk;

  struct Watched {
    engine::Job::Order order;
    uint64_t id;
    MessageId bound;
    Model::Moment since;
    size_t started_by;
    std::vector<size_t> steps;  // changes
    bool is_running = true;

    bool selects(MessageId message, const Model::Stay& stay) const;
  };

  void walk_on(const std::shared_ptr<Walk>& walk, storage::Cursor from);
  void check_item(Walk& walk, const storage::Slice::Item& item);
  void add_user(Bytes name);
  void start_job(engine::Queue& queue, engine::Job::Order order);
  engine::Job* find_job(const Watched& watched);
  void check_end(const Watched& watched, const engine::Job::Progress& progress);

  fakes::FakeMachine& machine_;
  Model& model_;
  std::map<std::string, Watched, std::less<>> jobs_;  // each has a user of its own
  uint64_t last_user_ = 0;
};

}  // namespace waybill::simulation
