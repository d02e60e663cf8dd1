#include "cluster/mirror.hpp"

#include "cluster/stand_in.hpp"

namespace waybill::cluster {
namespace {

void write_delivery(Writer& fields, const engine::Delivery& delivery) {
  fields.values(delivery.tag, delivery.redelivered)
      .message(delivery.message)
      .values(delivery.id, delivery.earlier);
}

}  // namespace

Mirror::Mirror(StandIn& owner, uint64_t id, uint16_t number)
    : owner_(owner), id_(id), number_(number), session_(owner.client(), *this) {}

Result<Bytes> Mirror::subscribe(engine::Queue* queue, Reader& fields, bool tells_of_failure) {
  const auto prefetch = fields.read<uint32_t>();
  const bool exclusive = fields.flag();
  const bool is_patient = fields.flag();
  const auto credit = fields.read<engine::Credit>();
  const Bytes tag = fields.text();
  const Table arguments(fields.text());
  Result<> started = fail(Errc::not_found, "the queue has been deleted");
  if (queue != nullptr) {
    started = session_.consume(
        *queue, {tag, true, exclusive, prefetch, arguments, false, is_patient, credit});
  }
  if (!started && tells_of_failure) {
    owner_.wire().frame(Type::cancelled).values(id_).text(tag);
  }
  WAYBILL_TRY(started);
  return tag;
}

Result<> Mirror::get(engine::Queue& queue, Writer& answer) {
  answer_ = &answer;
  auto got = session_.get(queue, true);
  answer_ = nullptr;
  WAYBILL_TRY(got);
  return *got == engine::Got::not_yet ? std::unexpected(Error{Errc::pending}) : Result<>();
}

void Mirror::take_credit(Reader& fields) {
  engine::Consumer* consumer = find_in(session_.consumers(), fields.text());
  const auto credit = fields.read<engine::Credit>();
  if (consumer != nullptr) {
    consumer->credit = {consumer->credit.used, credit.limit, credit.grant, credit.drains};
    consumer->queue->note_credit(*consumer);
  }
}

void Mirror::settle(const Settlement& settlement) {
  const auto& [session, first, last, outcome] = settlement;
  if (outcome >= engine::Outcome::reject) {
    owner_.note_rejection();
  }
  for (uint64_t tag = first; tag <= last; ++tag) {
    std::ignore = session_.settle(tag, false, outcome);  // it may have timed out here
  }
}

void Mirror::deliver(const engine::Consumer& consumer, const engine::Delivery& delivery) {
  {
    Frame frame = owner_.wire().frame(Type::delivery);
    write_delivery(frame.values(id_).text(consumer.tag), delivery);
  }
  owner_.note_delivery();
}

void Mirror::deliver_got(const engine::Delivery& delivery, uint64_t remaining) {
  write_delivery(answer_->values(remaining), delivery);
}

void Mirror::ran_dry(const engine::Consumer& consumer) {
  owner_.wire().frame(Type::ran_dry).values(id_).text(consumer.tag).values(consumer.credit.grant);
}

void Mirror::cancelled(const engine::Consumer& consumer) {
  owner_.wire().frame(Type::cancelled).values(id_).text(consumer.tag);
}

}  // namespace waybill::cluster
