#include "protocols/stomp/transactions.hpp"

#include "base/text.hpp"
#include "protocols/jms/transaction.hpp"

namespace waybill::stomp {
namespace {

Bytes name_in(const Frame& frame) {
  return cut_between_characters(frame.get(Header::transaction), 300);
}

}  // namespace

Result<> Transactions::begin(const Frame& frame) {
  auto name = frame.require(Header::transaction);
  WAYBILL_TRY(name);
  if (open_.contains(*name)) {
    return fail(Errc::not_allowed, "transaction '{}' has begun already", name_in(frame));
  }
  if (open_.size() >= max_count) {
    return fail(Errc::not_allowed, "this connection has {} open transactions already", max_count);
  }
  const auto added = open_.emplace(*name, std::make_unique<Transaction>(wire_));
  added.first->second->session().start_transactions(true);
  return {};
}

Result<Transactions::Transaction*> Transactions::find(const Frame& frame) const {
  auto name = frame.require(Header::transaction);
  WAYBILL_TRY(name);
  if (Transaction* transaction = find_in(open_, *name)) {
    return transaction;
  }
  return fail(Errc::not_found, "there is no transaction '{}'", name_in(frame));
}

Result<> Transactions::count(size_t added) {
  const size_t most = wire_.context().settings.max_transaction_size;
  bytes_ += added;
  if (bytes_ > most) {
    return fail(Errc::precondition_failed,
                "this connection's transactions are larger than configured max size {}", most);
  }
  return {};
}

Result<Step> Transactions::send(Frame& frame, Sender& sender) {
  auto transaction = find(frame);
  WAYBILL_TRY(transaction);
  const size_t before = (*transaction)->bytes();
  auto step = sender.send(frame, (*transaction)->session());
  WAYBILL_TRY(step);
  WAYBILL_TRY(count((*transaction)->bytes() - before));
  return step;
}

Result<> Transactions::settle(const Frame& frame, const Settlement& settlement) {
  auto transaction = find(frame);
  WAYBILL_TRY(transaction);
  (*transaction)->settlements.push_back(settlement);
  return count(sizeof settlement);
}

Result<Step> Transactions::commit(const Frame& frame) {
  auto found = find(frame);
  WAYBILL_TRY(found);
  Transaction& transaction = **found;
  for (const Settlement& settlement : transaction.settlements) {
    WAYBILL_TRY(subscriptions_.check(settlement.delivery));
  }
  const size_t bytes = transaction.bytes();
  auto step = jms::commit_whole(wire_, transaction.session(), [&] {
    for (const Settlement& settlement : transaction.settlements) {
      subscriptions_.settle(settlement);  // an earlier, cumulative one may have covered it
    }
  });
  if (step == Step::done) {
    remove(frame, bytes);
  }
  return step;
}

Result<> Transactions::abort(const Frame& frame) {
  auto transaction = find(frame);
  WAYBILL_TRY(transaction);
  remove(frame, (*transaction)->bytes());
  return {};
}

void Transactions::remove(const Frame& frame, size_t bytes) {
  bytes_ -= bytes;
  open_.erase(open_.find(frame.get(Header::transaction)));
}

}  // namespace waybill::stomp
