#include "protocols/amqp1/intake.hpp"

namespace waybill::amqp1 {
namespace {

constexpr size_t most_waiting_bytes = 4 * mib;
constexpr size_t delivery_overhead = kib;  // mostly Proton's

}  // namespace

void Intake::take(Arrival arrival) {
  Inlet& inlet = *arrival.inlet;
  if (has_waiting() || !carry_out(arrival)) [[unlikely]] {
    std::string payload(arrival.payload);
    waiting_bytes_ += payload.size() + delivery_overhead;
    Waiting& added = waiting_.emplace_back(std::move(arrival), std::move(payload));
    added.arrival.payload = added.payload;
  }
  inlet.drop_parts();
}

void Intake::retry() {
  while (has_waiting() && carry_out(waiting_.front().arrival)) {
    waiting_bytes_ -= waiting_.front().payload.size() + delivery_overhead;
    waiting_.pop_front();
  }
}

// In a cluster, a request that is open must be the next one too.
bool Intake::may_be_overtaken() const {
  const engine::Client& client = wire_.client();
  return client.is_blocked() && !client.attachment && waiting_bytes_ < most_waiting_bytes;
}

bool Intake::carry_out(const Arrival& arrival) {
  std::optional<Verdict> verdict;
  std::ignore = wire_.request([&]() -> Result<Step> {
    verdict = arrival.inlet->carry_out(arrival);
    return verdict ? Step::done : Step::wait;
  });
  if (!verdict) [[unlikely]] {
    return false;
  }
  if (arrival.is_settled) {
    arrival.inlet->settle(arrival.delivery, {});
    if (verdict->why) [[unlikely]] {
      settle_all();
      arrival.inlet->refuse(*verdict->why);
    }
    return true;
  }
  owes_sync_ |= wire_.take_debt();
  const bool is_plain = verdict->state == Descriptor::accepted && verdict->transaction.empty();
  receipts_.push_back({{},
                       arrival.inlet,
                       arrival.delivery,
                       is_plain ? nullptr : std::make_unique<Verdict>(std::move(*verdict))});
  return true;
}

void Intake::give_tickets() {
  if (std::exchange(owes_sync_, false)) {
    ticket_ = wire_.client().demand_sync();
  }
  for (; ticketed_ < receipts_.size(); ++ticketed_) {
    receipts_[ticketed_].ticket = ticket_;
  }
}

void Intake::settle_synced() {
  if (receipts_.empty()) {
    return;
  }
  give_tickets();
  engine::Client& client = wire_.client();
  const auto unsafe = std::ranges::partition_point(
      receipts_, [&](const Receipt& receipt) { return client.is_synced(receipt.ticket); });
  settle_first(unsafe - receipts_.begin());
  if (!receipts_.empty()) {
    client.await_sync(receipts_.front().ticket);
  }
}

void Intake::settle_all() {
  if (!receipts_.empty()) {
    give_tickets();
    wire_.driver().flush();
    wire_.hold_until(ticket_);
    settle_first(receipts_.size());
  }
}

void Intake::settle_first(size_t count) {
  const Verdict accepted;
  for (const Receipt& receipt : std::span(receipts_).first(count)) {
    receipt.inlet->settle(receipt.delivery, receipt.verdict ? *receipt.verdict : accepted);
  }
  receipts_.erase(receipts_.begin(), receipts_.begin() + static_cast<ptrdiff_t>(count));
  ticketed_ -= count;
}

void Intake::clear() {
  waiting_.clear();
  receipts_.clear();
  waiting_bytes_ = ticketed_ = 0;
}

}  // namespace waybill::amqp1
