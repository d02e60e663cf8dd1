#include "postgres/tenure.hpp"

#include "base/log.hpp"

namespace waybill::postgres {
namespace {

// A connection that was merely stale is not worth a line, and a long outage only a few.
constexpr int failures_between_complaints = 150;

}  // namespace

Result<> Tenure::begin() {
  int failures = 0;
  const auto next = touch(failures);
  WAYBILL_TRY(next);
  next_batch_ = *next;
  return {};
}

// Finding the batch there would prove nothing, since the standby may lack it. So a fresh write is
// what asks. A try that is still on its way is harmless: only one can have this number.
Result<> Tenure::append(const Batch& batch) {
  int failures = 0;
  for (uint64_t next = next_batch_; next == next_batch_;) {
    WAYBILL_TRY(check());
    const Result<> appended = tables_.append(run_, next_batch_, batch);
    if (appended) {
      break;
    }
    complain(appended.error(), failures);
    pause_after(failures);
    const auto found = touch(failures);
    WAYBILL_TRY(found);
    next = *found;
    if (next < next_batch_) {
      log_error(
          "the database has lost {} commits of run {}, and with them perhaps confirmed messages. "
          "Was a standby promoted that was not synchronous?",
          next_batch_ - next, run_);
      return end(State::fenced);
    }
  }
  if (failures > 1) {
    log_info("run {} can write to the database again", run_);
  }
  ++next_batch_;
  return {};
}

Result<uint64_t> Tenure::touch(int& failures) {
  for (;; pause_after(failures)) {
    WAYBILL_TRY(check());
    const auto next = tables_.touch(run_);
    if (next && *next) {
      return **next;
    }
    WAYBILL_TRY(next ? end(State::fenced) : Result<>());
    complain(next.error(), failures);
  }
}

Result<> Tenure::check() const {
  if (state_ == State::held) {
    return {};
  }
  return fail(Errc::sync_failed, "run {} {} its journal", run_,
              is_fenced() ? "no longer has" : "has given up");
}

void Tenure::abandon() {
  std::ignore = end(State::abandoned);
}

Result<> Tenure::end(State state) {
  State held = State::held;
  state_.compare_exchange_strong(held, state);
  tables_.interrupt();
  return check();
}

void Tenure::complain(const Error& error, int failures) const {
  if (failures % failures_between_complaints == 1 && state_ == State::held) {
    log_error("{}; run {} confirms nothing until it works", error.text, run_);
  }
}

void Tenure::pause_after(int& failures) const {
  if (++failures > 1) {
    tables_.pause();
  }
}

}  // namespace waybill::postgres
