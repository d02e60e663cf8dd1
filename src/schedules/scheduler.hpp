// Runs each schedule when it is due, and gives out the backups that are asked for. Only a single
// node or a cluster's main engine has one, so each run happens once. The engine's thread only.
#pragma once

#include "schedules/duties.hpp"

namespace waybill::schedules {

class Scheduler {
 public:
  // After recovery. When it is destroyed, the loop must have shut down.
  explicit Scheduler(Duties duties);

  // What the API shows beside a schedule's definition.
  json::object state_of(Bytes name);
  // Even if it is off. It fails if it is running already.
  Result<> run_now(Bytes name);

  // `refuse` gets an error that came before the answer began.
  void send_backup(std::shared_ptr<net::HttpCall> http, std::function<void(const Error&)> refuse);

 private:
  struct Planned {
    definitions::Schedule schedule;
    std::optional<Time> next;
  };

  engine::Context& context() const { return duties_.source.context(); }
  void tick();
  void follow_definitions();
  void plan(Planned& planned) const;
  void start(const definitions::Schedule& schedule);
  backup::Task<> run(definitions::Schedule schedule);

  const Duties duties_;
  std::map<std::string, Planned, std::less<>> planned_;
  std::map<std::string, Time, std::less<>> running_;  // since when
  uint64_t definitions_version_ = 0;
  size_t downloads_ = 0;
  Timer timer_;
  files::Tasks tasks_;  // last, since they use all the rest
};

}  // namespace waybill::schedules
