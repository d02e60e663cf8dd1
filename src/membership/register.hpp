// The database's list of nodes, and of who holds which journal. Each change is one statement with
// its own conditions, so it does no harm if it rests on an old bulletin, or is made twice. Calls
// block, and are for one thread at a time. They fail with Errc::io while the database is away.
#pragma once

#include "membership/bulletin.hpp"
#include "membership/settings.hpp"
#include "postgres/schema.hpp"

namespace waybill::membership {

postgres::Safety safety_of(const Settings& settings);

class Register {
 public:
  struct Introduction {
    size_t journals = 0;
    std::string secret;
    std::string own_host;  // as the way to the database has it
  };

  Register(Settings settings, postgres::Database::Address address);

  // Ends the call that is under way, and fails all later ones. Any thread.
  void interrupt() const { interruption_.raise(); }
  // Returns whether it has been interrupted.
  bool sleep(Duration most) const { return interruption_.wait(most); }

  // Any other failure than Errc::io is for good.
  Result<Introduction> prepare();
  Result<Bulletin> look();

  // Starts a life of this node, unless its name is leased. Then the run is zero.
  Result<Run> join(const std::string& address);
  // Returns whether that life goes on.
  Result<bool> renew(Run life);
  Result<> announce_stop(Run life);
  Result<> leave(Run life);
  // Unless it has renewed its lease meanwhile.
  Result<> declare_dead(Run life);

  // Gives the journal a new run, which fences the one before.
  Result<> take(size_t journal, Run from, Run life);
  Result<> announce_running(size_t journal, Run life);
  // With trouble, nobody takes it for a while.
  Result<> release(size_t journal, Run life, const std::string& trouble);
  Result<> wish(size_t journal, const std::string& node);

  // As Administration's.
  Result<> rebalance();
  Result<> retire(const std::string& node);

 private:
  using Parameters = std::vector<postgres::Database::Parameter>;
  using Rows = std::vector<std::vector<std::string>>;

  Result<Rows> ask(const std::string& query);
  Result<Rows> write(const std::string& statement, const Parameters& parameters);
  Result<> change(const std::string& statement, const Parameters& parameters = {});
  void measure_database();

  const Settings settings_;
  postgres::Interruption interruption_;
  postgres::Database database_;
  DatabaseStatus measured_;
  std::chrono::steady_clock::time_point measure_due_;
  Run newest_{};
};

}  // namespace waybill::membership
