// One run's hold on a journal's tables. It turns tries that may fail, or end in doubt, into calls
// that either work or find the hold lost for good. Calls block.
#pragma once

#include "postgres/tables.hpp"

namespace waybill::postgres {

class Tenure {
 public:
  Tenure(Tables& tables, uint64_t run) : tables_(tables), run_(run) {}

  // These two are for one thread at a time.

  // Once it returns, no earlier run can write, and no failover can lose what they wrote.
  Result<> begin();
  // Exactly once, and safe from a failover.
  Result<> append(const Batch& batch);

  // The rest is for any thread.

  // Makes a try until it works. Only Errc::not_found is taken for an answer.
  template <typename Try>
  std::invoke_result_t<Try, Tables&> ask(const Try& attempt) {
    for (Setbacks setbacks;;) {
      WAYBILL_TRY(check());
      auto answer = attempt(tables_);
      if (answer || answer.error().code == Errc::not_found) {
        return answer;
      }
      suffer(answer.error(), setbacks);
    }
  }

  Tables& tables() const { return tables_; }
  uint64_t run() const { return run_; }
  // Fails with Errc::sync_failed once the hold is lost or given up.
  Result<> check() const;
  void abandon();
  bool is_fenced() const { return state_ == State::fenced; }

 private:
  enum class State : uint8_t { held, fenced, abandoned };

  struct Setbacks {
    int count = 0;
    std::string logged;  // the latest cause that was
  };

  Result<uint64_t> touch(Setbacks& setbacks);
  Result<> end(State state);
  void suffer(const Error& error, Setbacks& setbacks) const;

  Tables& tables_;
  const uint64_t run_;
  uint64_t next_batch_ = 0;
  std::atomic<State> state_ = State::held;
};

}  // namespace waybill::postgres
