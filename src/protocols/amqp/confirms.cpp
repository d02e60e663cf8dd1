#include "protocols/amqp/confirms.hpp"

namespace waybill::amqp {

uint64_t Confirms::waiting() const {
  uint64_t count = 0;
  for (const Run& run : waiting_) {
    count += run.count;
  }
  return count;
}

void Confirms::refuse() {
  wire_.method(channel_, Method::basic_nack).u64(last_).flag(false);
}

void Confirms::send_before(std::vector<Run>::const_iterator end) {
  if (end != waiting_.begin()) {
    const bool multiple = end - waiting_.begin() > 1 || waiting_.front().count > 1;
    wire_.method(channel_, Method::basic_ack).u64(end[-1].last).flag(multiple);
    waiting_.erase(waiting_.begin(), end);
  }
}

bool Confirms::send_synced() {
  engine::Client& client = wire_.client();
  send_before(std::ranges::find_if(waiting_,
                                   [&](const Run& run) { return !client.is_synced(run.ticket); }));
  if (!waiting_.empty()) {
    client.await_sync(waiting_.front().ticket);
  }
  return !waiting_.empty();
}

void Confirms::send_all() {
  send_synced();
  if (!waiting_.empty() && !wire_.client().context().store.journal().is_stalled()) {
    wire_.hold_until(ticket_);
    send_before(waiting_.end());
  }
}

}  // namespace waybill::amqp
