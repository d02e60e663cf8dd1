#include "storage/cold_reads.hpp"

#include "base/log.hpp"

namespace waybill::storage {

ColdReads::ColdReads(const Environment& environment, Salt salt)
    : workers_(environment.workers),
      reader_(environment.disk, salt),
      failure_timer_(environment.clock, [this] {
        for (Action& action : std::exchange(failed_, {})) {
          action();
        }
      }) {}

void ColdReads::start_waiting() {
  while (!waiting_.empty() && under_way_ < mib) {
    Action start = std::move(waiting_.front());
    waiting_.pop_front();
    start();
  }
}

void ColdReads::postpone(const Error& error, Action action) {
  // A segment that went while it was being read held nothing that is still wanted.
  const bool vanished = error.code == Errc::not_found;
  if (failed_.empty()) {
    log_warning("{}; what is still wanted from it will be read again", error.text);
  }
  failed_.push_back(std::move(action));
  failure_timer_.start_within(vanished ? 100ms : 1s);
}

}  // namespace waybill::storage
