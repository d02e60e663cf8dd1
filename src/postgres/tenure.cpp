#include "postgres/tenure.hpp"

#include <utility>

#include "base/log.hpp"

namespace waybill::postgres {

Result<> Tenure::begin() {
  Setbacks setbacks;
  const auto next = touch(setbacks);
  WAYBILL_TRY(next);
  next_batch_ = *next;
  return {};
}

// Finding the batch there would prove nothing, since the standby may lack it. So a fresh write is
// what asks. A try that is still on its way is harmless: only one can have this number.
Result<> Tenure::append(const Batch& batch) {
  Setbacks setbacks;
  for (uint64_t next = next_batch_; next == next_batch_;) {
    WAYBILL_TRY(check());
    const Result<> appended = tables_.append(run_, next_batch_, batch);
    if (appended) {
      break;
    }
    suffer(appended.error(), setbacks);
    const auto found = touch(setbacks);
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
  if (!setbacks.logged.empty()) {
    log_info("run {} can write to the database again", run_);
  }
  ++next_batch_;
  return {};
}

Result<uint64_t> Tenure::touch(Setbacks& setbacks) {
  while (true) {
    WAYBILL_TRY(check());
    const auto next = tables_.touch(run_);
    if (next && *next) {
      return **next;
    }
    WAYBILL_TRY(next ? end(State::fenced) : Result<>());
    suffer(next.error(), setbacks);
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

// The first may be only a stale connection, or the fence, which the next try tells.
void Tenure::suffer(const Error& error, Setbacks& setbacks) const {
  if (++setbacks.count == 1 || state_ != State::held) {
    return;
  }
  if (std::exchange(setbacks.logged, error.text) != error.text) {
    log_error("{}; run {} waits until it works", error.text, run_);
  }
  tables_.pause();
}

}  // namespace waybill::postgres
