#include "protocols/amqp1/outlet.hpp"

#include "base/text.hpp"
#include "protocols/amqp1/source.hpp"

namespace waybill::amqp1 {
namespace {

using engine::Outcome;

size_t size_of(const Pieces& pieces) {
  return pieces[0].size() + pieces[1].size() + pieces[2].size();
}

}  // namespace

Result<> Outlet::prepare(const Attach& attach) {
  jms::Subscription subscription;
  WAYBILL_TRY(attach.source.is_null() ? recall(attach, subscription)
                                      : read_source(attach, subscription));
  is_presettled_ = attach.is_presettled;
  max_message_size_ = attach.max_message_size;
  subscription.acknowledges = !is_presettled_;
  subscription.credit = 0;
  if (!attach.name.empty()) {
    subscription.tag = cut_between_characters(attach.name, 200);
  }
  WAYBILL_TRY(start(subscription));
  if (subscription.is_durable) {
    durable_name_ = subscription.name;
    is_global_ = subscription.is_global;
  }
  return {};
}

Result<> Outlet::read_source(const Attach& attach, jms::Subscription& subscription) {
  const Source source(attach.source);
  if (attach.source.described() != Descriptor::source ||
      (source.address.empty() && !source.is_dynamic)) {
    return fail(Errc::command_invalid, "a link that receives needs an address or a dynamic source");
  }
  const auto type = type_offered(source.capabilities);
  auto from = source.is_dynamic
                  ? make_temporary(source.capabilities)
                  : destination_at(source.address, type.value_or(DestinationType::queue));
  WAYBILL_TRY(from);
  subscription.from = {std::move(*from)};
  is_for_jms_ = type.has_value();
  filters_ = source.filters.encoded;
  // No default throws a message away: the client may never have seen it.
  default_outcome_ =
      outcome_of(source.default_outcome) == Outcome::unseen ? Outcome::unseen : Outcome::release;
  return source.describe(attach, subscription);
}

// This is how a JMS client unsubscribes: it attaches by the name alone, and closes the link.
Result<> Outlet::recall(const Attach& attach, jms::Subscription& subscription) {
  const Bytes name = subscription_name(attach.name);
  const bool is_global = attach.name.substr(name.size()).starts_with("|global");
  auto found = jms::find_durable(line_, name, is_global);
  if (!found || found->from.empty()) {
    return fail(Errc::not_found, "there is no durable subscription '{}'",
                cut_between_characters(name, UINT8_MAX));
  }
  subscription = std::move(*found);
  recalled_topic_ = address_of(subscription.from.front(), true);
  is_for_jms_ = true;
  return {};
}

void Outlet::add_terms(Terms& terms) const {
  terms.filters = filters_;
  if (!recalled_topic_.empty()) {
    terms.address = recalled_topic_;
    terms.capabilities = {"topic"};
    terms.is_durable = true;
  }
}

Result<> Outlet::finish(bool closes) {
  if (!std::exchange(is_finished_, true)) {
    if (default_outcome_ == Outcome::unseen) {
      close(0);
    } else {
      close(unsent_.empty() ? UINT64_MAX : unsent_.front().tag - 1);
    }
    unsent_.clear();
    in_transactions_.clear();
  }
  // If it was the broker that closed the link, the client has only answered.
  if (closes && !is_detached() && !durable_name_.empty()) {
    auto removed = jms::unsubscribe(line_, durable_name_, is_global_);
    if (!removed && removed.error().code == Errc::precondition_failed) {
      removed.error().code = Errc::resource_locked;  // which is what JMS clients know
    }
    WAYBILL_TRY(removed);
  }
  return delete_temporary();
}

Result<> Outlet::take_flow(const Flow& flow) {
  if (is_detached()) {
    return {};
  }
  // It is -1 if the client counts a message of which it has only a part.
  const auto on_their_way = static_cast<int32_t>(delivery_count_ - flow.delivery_count);
  const auto credit = static_cast<uint32_t>(
      std::clamp<int64_t>(int64_t{flow.credit} - on_their_way, 0, UINT32_MAX));
  const auto spoken_for = static_cast<uint32_t>(std::min<size_t>(credit, unsent_.size()));
  is_dry_ = false;
  credit_ = credit;
  return set_credit(credit - spoken_for, flow.drains && credit > spoken_for);
}

void Outlet::take(const engine::Delivery& delivery, const jms::Destination& /*through*/) {
  if (is_detached()) [[unlikely]] {
    return;  // it goes back when the client has answered
  }
  Pieces pieces =
      compose(delivery, line_.context().clock.now(), is_for_jms_, line_.scratch().sections);
  if (max_message_size_ != 0 && size_of(pieces) > max_message_size_) [[unlikely]] {
    refuse({condition::too_large,
            fmt::format("the next message has {} bytes, and the link's max-message-size is {}",
                        size_of(pieces), max_message_size_)});
    set_window(0);
  } else if (!unsent_.empty() || !send(delivery.tag, pieces)) [[unlikely]] {
    unsent_.push_back({delivery.tag, fmt::format("{}{}{}", pieces[0], pieces[1], pieces[2])});
    set_window(0);
  }
  if (line_.scratch().sections.capacity() > mib) [[unlikely]] {
    line_.scratch().sections = {};
  }
}

// Returns whether all of it has gone. If not, `rest` has what is left.
bool Outlet::send(uint64_t tag, Pieces& rest) {
  Driver& driver = line_.driver();
  size_t left = size_of(rest);
  while (left > 0 && credit_ > 0 && window_.room > 0) {
    if (sending_ == nullptr) {
      sending_ = driver.start_delivery(get(), tag);
    }
    size_t size = std::min(left, driver.max_payload_size());
    left -= size;
    const auto last = is_presettled_ ? Driver::Ending::settled : Driver::Ending::unsettled;
    driver.transfer(sending_, size, left > 0 ? Driver::Ending::more : last);
    for (Bytes& piece : rest) {
      const Bytes part = piece.substr(0, size);
      line_.output().append(part);
      piece.remove_prefix(part.size());
      size -= part.size();
    }
    ++window_.sent;
    --window_.room;
  }
  if (left == 0) {
    sending_ = nullptr;
    ++delivery_count_;
    --credit_;
  }
  return left == 0;
}

void Outlet::catch_up() {
  if (unsent_.empty() || is_detached()) {
    return;
  }
  for (; !unsent_.empty(); unsent_.pop_front()) {
    Unsent& next = unsent_.front();
    Pieces rest{Bytes(next.payload).substr(next.offset)};
    if (!send(next.tag, rest)) {
      next.offset = next.payload.size() - rest[0].size();
      return;
    }
  }
  line_.note_delivery();
  set_window(UINT32_MAX);
  if (is_dry_) {
    drained();
  }
}

void Outlet::drained() {
  is_dry_ = !unsent_.empty();
  if (!is_dry_ && !is_detached()) {
    const uint32_t spent = line_.driver().spend_credit(get());
    delivery_count_ += spent;
    credit_ -= std::min(credit_, spent);
  }
}

void Outlet::lost(const Error& why) {
  refuse({condition::deleted, why.text});
}

Result<> Outlet::dispose(pn_delivery_t* delivery, const Disposition& disposition) {
  const bool decides = disposition.outcome || disposition.is_settled;
  if (!decides || is_finished_ || delivery == sending_ ||
      (!in_transactions_.empty() && in_transactions_.contains(delivery))) {
    return {};
  }
  const uint64_t tag = Driver::tag_of(delivery);
  const Outcome outcome = disposition.outcome.value_or(default_outcome_);
  if (disposition.transaction == nullptr) [[likely]] {
    WAYBILL_TRY(settle(tag, false, outcome));
  } else {
    WAYBILL_TRY(disposition.transaction->work.settle(*this, tag, false, outcome));
    if (!disposition.is_settled) {
      in_transactions_.insert(delivery);
      disposition.transaction->unsettled.emplace_back(
          std::static_pointer_cast<Outlet>(shared_from_this()), delivery);
      return {};
    }
  }
  // Only an outcome with no fields can be said back.
  const bool is_echoed = !disposition.is_settled && (disposition.state == Descriptor::accepted ||
                                                     disposition.state == Descriptor::released);
  line_.driver().settle(delivery, is_echoed ? disposition.state : Descriptor::none);
  return {};
}

void Outlet::conclude(pn_delivery_t* delivery, Descriptor state) {
  if (in_transactions_.erase(delivery) > 0) {
    line_.driver().settle(delivery, state);
  }
}

}  // namespace waybill::amqp1
