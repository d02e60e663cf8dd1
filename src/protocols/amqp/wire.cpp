#include "protocols/amqp/wire.hpp"

namespace waybill::amqp {

bool Wire::review_congestion() {
  const bool relieved = client_.is_congested() && stream_.unsent() < congested_size / 2;
  if (relieved) {
    client_.set_congested(false);
  }
  return relieved;
}

void Wire::hold_until(storage::Ticket ticket) {
  if (client_.is_synced(ticket) || (!holds_.empty() && holds_.back().ticket >= ticket)) {
    return;
  }
  holds_.push_back({stream_.bytes_sent() + stream_.unsent(), ticket});
  stream_.limit_output(holds_.front().offset);
  client_.await_sync(ticket);
}

void Wire::release_synced() {
  if (holds_.empty()) {
    return;
  }
  std::erase_if(holds_, [&](const Hold& hold) { return client_.is_synced(hold.ticket); });
  stream_.limit_output(holds_.empty() ? UINT64_MAX : holds_.front().offset);
  if (!holds_.empty()) {
    client_.await_sync(holds_.front().ticket);
  }
}

void Wire::announce(engine::Hindrance hindrance) {
  using engine::Hindrance;
  const bool blocked = hindrance != Hindrance::none;
  if (hindrance == Hindrance::busy || std::exchange(blocked_, blocked) == blocked) {
    return;
  }
  const Duration interval = negotiated_.heartbeat > 0s ? negotiated_.heartbeat : 60s;
  stream_.drop_if_unreachable(blocked ? 2 * interval : 0s);
  if (!negotiated_.hears_of_blocks) {
    return;
  }
  if (blocked) {
    method(0, Method::connection_blocked)
        .short_string(hindrance == Hindrance::disk ? "low on disk" : "consumers are behind");
  } else {
    method(0, Method::connection_unblocked);
  }
}

}  // namespace waybill::amqp
