// The jobs that run, and the last that ended. They ride with the journal's batches, so after a
// crash a job goes on from exactly where its messages say that it was. The engine's thread only.
#pragma once

#include <set>

#include "engine/documents.hpp"
#include "engine/job.hpp"
#include "engine/users.hpp"

namespace waybill::engine {

class Jobs final : storage::Rider {
 public:
  static constexpr size_t most_running = 64;
  static constexpr size_t most_ended = 100;

  Jobs(Context& context, const VirtualHosts& hosts, const Users& users);

  // After recovery.
  void start();

  // It will touch only the messages that the queue has now.
  Result<Job*> add(Queue& queue, Job::Order order);
  const std::map<uint64_t, std::shared_ptr<Job>>& all() const { return jobs_; }

  // For a job.
  Context& context() const { return context_; }
  Queue* find_queue(const Job::Order& order) const;
  // Asked again and again, since rights may be withdrawn while it runs.
  Result<> check_rights(const Job::Order& order, const Queue& queue) const;
  void note_progress(const Job& job);
  void note_end(const Job& job);

 private:
  void write(Buffer& out, bool everything, storage::Ticket batch) override;
  void restore(Bytes written) override;
  size_t count_running() const;
  void drop_old();

  Context& context_;
  const VirtualHosts& hosts_;
  const Users& users_;
  std::map<uint64_t, std::shared_ptr<Job>> jobs_;
  std::set<uint64_t> changed_;
  uint64_t last_id_ = 0;
  uint64_t last_written_id_ = 0;
};

}  // namespace waybill::engine
