#include "protocols/jms/transaction.hpp"

namespace waybill::jms {
namespace {

// The engine's commit places what it can, and reports the rest. To be all or nothing, whatever
// could refuse a message is asked first.
Result<> check_acceptable(const engine::Transaction& transaction, const engine::VirtualHost& host) {
  boost::unordered_flat_map<const engine::Queue*, storage::Tally> loads;
  for (const engine::Transaction::Publish& publish : transaction.publishes) {
    WAYBILL_TRY(publish.admission.screening.judge(false));
    for (const std::string& name : publish.queues) {
      const engine::Queue* queue = host.find_queue(name);
      if (queue == nullptr || queue->settings().overflow == engine::Overflow::drop_head) {
        continue;
      }
      storage::Tally& load = loads[queue];
      load += {1, Message::decode(publish.message).body.size()};
      if (queue->size() + load.count > queue->settings().max_length ||
          queue->is_full_for(load.body_bytes)) {
        return fail(Errc::precondition_failed, "the transaction does not fit into {}",
                    queue->describe());
      }
    }
  }
  return {};
}

}  // namespace

Result<Step> commit_whole(Wire& wire, engine::Session& session,
                          const std::function<void()>& settle) {
  if (session.uncommitted_bytes() > 0 && !wire.admit(session.uncommitted_bytes())) {
    return Step::wait;
  }
  WAYBILL_TRY(check_acceptable(*session.transaction(), wire.client().host()));
  const storage::Journal::Group together(wire.context().store.journal());
  auto journaled = session.commit();
  WAYBILL_TRY(journaled);
  wire.owe_sync(*journaled);
  settle();
  return Step::done;
}

Transaction::Transaction(Wire& wire) : Channel(wire) {
  session().start_transactions(true);
}

Transaction::~Transaction() {
  rollback();
}

Result<> Transaction::count() {
  wire_.uncommitted_bytes_ -= std::exchange(bytes_, session().uncommitted_bytes());
  wire_.uncommitted_bytes_ += bytes_;
  const size_t most = wire_.context().settings.max_transaction_size;
  if (wire_.uncommitted_bytes_ <= most) {
    return {};
  }
  // It can no longer be committed, so it need not keep its messages.
  std::ignore = session().rollback();
  wire_.uncommitted_bytes_ -= std::exchange(bytes_, 0);
  return fail(Errc::precondition_failed,
              "this connection's transactions are larger than configured max size {}", most);
}

Result<> Transaction::settle(Receiver& receiver, uint64_t tag, bool and_earlier, Outcome outcome) {
  if (!and_earlier) {
    WAYBILL_TRY(receiver.check_free(tag));
  }
  for (const uint64_t each :
       receiver.free_tags(and_earlier ? receiver.promised_up_to_ : tag - 1, tag)) {
    receiver.promised_.insert(each);
    receiver.promised_up_to_ = and_earlier ? each : receiver.promised_up_to_;
    settlements_.push_back({receiver.shared_from_this(), each, outcome});
  }
  return {};
}

Result<Step> Transaction::commit() {
  if (spoiled_) {
    return fail(spoiled_->code, "a send in this transaction has failed: {}", spoiled_->text);
  }
  for (const auto& [receiver, tag, outcome] : settlements_) {
    if (!receiver->session().is_unsettled(tag)) {
      return fail(Errc::precondition_failed,
                  "a message that this transaction settles has gone back to its queue");
    }
  }
  return commit_whole(wire_, session(), [&] {
    for (const auto& [receiver, tag, outcome] : end()) {
      std::ignore = receiver->session().settle(tag, false, outcome);
      wire_.owe_sync(receiver->session().has_settled_durably());
    }
  });
}

void Transaction::rollback(std::optional<Outcome> outcome) {
  std::ignore = session().rollback();
  const std::vector<Settlement> undone = end();
  for (const Settlement& settlement : std::views::reverse(undone)) {
    if (Receiver& receiver = *settlement.receiver; outcome || receiver.sources_.empty()) {
      std::ignore =
          receiver.session().settle(settlement.tag, false, outcome.value_or(Outcome::release));
    }
  }
}

std::vector<Transaction::Settlement> Transaction::end() {
  for (const auto& [receiver, tag, outcome] : settlements_) {
    receiver->promised_.erase(tag);
    receiver->promised_up_to_ = 0;
  }
  wire_.uncommitted_bytes_ -= std::exchange(bytes_, 0);
  spoiled_.reset();
  return std::exchange(settlements_, {});
}

}  // namespace waybill::jms
