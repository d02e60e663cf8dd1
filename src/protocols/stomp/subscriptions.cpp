#include "protocols/stomp/subscriptions.hpp"

#include "base/text.hpp"
#include "protocols/stomp/queues.hpp"

namespace waybill::stomp {
namespace {

constexpr size_t max_name_size = kib;
constexpr std::array<Bytes, 3> ack_modes{"auto", "client", "client-individual"};

template <typename T>
Result<> read_number(const Frame& frame, Bytes name, std::optional<T>& number) {
  if (const auto text = frame.find(name)) {
    number = parse_number<T>(*text);
    if (!number) {
      return invalid_header(name, *text, "a whole number");
    }
  }
  return {};
}

Result<Subscription::Request> read_request(const Wire& wire, const Frame& frame) {
  auto text = frame.require(Header::destination);
  WAYBILL_TRY(text);
  Subscription::Request request{.id = std::string(frame.find("id").value_or("")),
                                .text = std::string(*text)};
  if (request.id.starts_with(jms::temp_queue_prefix)) {
    return invalid_header("id", request.id, "other than the name of a temporary queue");
  }
  if (const Bytes selector = frame.find("selector").value_or(""); !selector.empty()) {
    // STOMP's own headers are all texts.
    request.selector =
        selector.starts_with(Selector::converting_prefix) ? "" : Selector::converting_prefix;
    request.selector += selector;
    WAYBILL_TRY(Selector::parse(request.selector));
  }
  auto durable_name = named_subscription(wire, frame);
  WAYBILL_TRY(durable_name);
  const Bytes implied = durable_name->empty() ? Bytes() : jms::multicast;
  WAYBILL_TRY(request.destination.parse(*text, frame.find("subscription-type").value_or(implied)));

  const Bytes ack = frame.has(Header::ack) ? frame.get(Header::ack) : ack_modes[0];
  const auto* mode = std::ranges::find(ack_modes, ack);
  if (mode == ack_modes.end()) {
    return invalid_header("ack", ack, "auto, client or client-individual");
  }
  request.mode = static_cast<AckMode>(mode - ack_modes.begin());

  std::optional<uint32_t> prefetch;
  WAYBILL_TRY(read_number(frame, "activemq.prefetchSize", prefetch));
  WAYBILL_TRY(read_number(frame, "prefetch-count", prefetch));
  request.prefetch = prefetch.value_or(0);
  WAYBILL_TRY(read_number(frame, "activemq.priority", request.priority));
  WAYBILL_TRY(read_number(frame, "x-priority", request.priority));
  auto browses = frame.flag("browser", false);
  auto is_exclusive = frame.flag("activemq.exclusive", false);
  WAYBILL_TRY(browses);
  WAYBILL_TRY(is_exclusive);
  if (*browses && !request.destination.is_queue()) {
    return fail(Errc::command_invalid, "only a queue can be browsed");
  }
  request.browses = *browses;
  request.is_exclusive = *is_exclusive;
  return request;
}

}  // namespace

Result<> Subscriptions::subscribe(const Frame& frame) {
  auto request = read_request(wire_, frame);
  WAYBILL_TRY(request);
  WAYBILL_TRY(check_room(request->name()));
  auto queue = queue_to_subscribe(wire_, request->destination, request->selector, frame);
  WAYBILL_TRY(queue);
  wire_.owe_definitions(**queue);
  WAYBILL_TRY(add(std::move(*request), **queue));
  return {};
}

Result<Bytes> Subscriptions::temporary_queue(Bytes text) {
  if (const Subscription* known = find_in(active_, text)) {
    return known->queue();
  }
  WAYBILL_TRY(check_room(text));
  auto queue = declare_temporary(wire_);
  WAYBILL_TRY(queue);
  auto added =
      add({.id = std::string(text), .destination = {Destination::Kind::known_queue}}, **queue);
  WAYBILL_TRY(added);
  return (*added)->queue();
}

Result<> Subscriptions::check_room(Bytes name) const {
  if (name.size() > max_name_size) {
    return fail(Errc::not_allowed, "a subscription's id is longer than {} bytes", max_name_size);
  }
  if (active_.contains(name)) {
    return fail(Errc::not_allowed, "a subscription identified by '{}' already exists", name);
  }
  if (all_.size() >= max_count) {
    return fail(Errc::not_allowed, "this connection has {} subscriptions already", max_count);
  }
  return {};
}

Result<Subscription*> Subscriptions::add(Subscription::Request request, engine::Queue& queue) {
  if (!starting_) {
    starting_ = std::make_unique<Subscription>(wire_, ++last_serial_, std::move(request));
  }
  WAYBILL_TRY(starting_->start(queue));
  auto made = std::move(starting_);
  Subscription* subscription = made.get();
  active_[subscription->request().name()] = subscription;
  all_[last_serial_] = std::move(made);
  return subscription;
}

// STOMP 1.0 may name it by its destination, even if it has an id.
Subscription* Subscriptions::find_named(const Frame& frame) const {
  if (const auto id = frame.find("id"); id && !id->empty()) {
    return find_in(active_, *id);
  }
  const auto found = std::ranges::find_if(active_, [&](const auto& item) {
    return frame.has(Header::destination) &&
           item.second->request().text == frame.get(Header::destination);
  });
  return found != active_.end() ? found->second : nullptr;
}

Result<> Subscriptions::unsubscribe(const Frame& frame) {
  engine::Client& client = wire_.client();
  auto doomed = doomed_.empty() ? named_subscription(wire_, frame) : doomed_;
  WAYBILL_TRY(doomed);
  Subscription* subscription = doomed_.empty() ? find_named(frame) : nullptr;
  if (subscription == nullptr && doomed->empty()) {
    return fail(Errc::not_found, "UNSUBSCRIBE must have the id of a subscription, and '{}' is none",
                cut_between_characters(frame.find("id").value_or(""), max_name_size));
  }
  if (subscription != nullptr) {
    if (doomed->empty() && is_marked_durable(frame) &&
        !subscription->request().destination.is_queue()) {
      doomed = subscription->queue();
    }
    const engine::Queue* queue = client.host().find_queue(subscription->queue());
    const bool was_stored = queue != nullptr && queue->is_stored();
    active_.erase(subscription->request().name());
    subscription->stop();
    const bool is_gone = client.host().find_queue(subscription->queue()) == nullptr;
    wire_.owe_sync(was_stored && (is_gone || queue->is_remote()));
    if (subscription->is_finished() || is_gone || subscription->queue() == *doomed) {
      forget(*subscription);
    }
  }
  if (!doomed->empty()) {
    doomed_ = *doomed;
    WAYBILL_TRY(client.host().delete_queue(*doomed, &client, false, false));
    doomed_.clear();
    wire_.owe_sync(true);
  }
  return {};
}

void Subscriptions::forget(Subscription& subscription) {
  wire_.owe_sync(subscription.session().has_settled_durably());
  all_.erase(subscription.serial());
}

Result<Settlement> Subscriptions::read_settlement(const Frame& frame) {
  // Not all clients use the header that their version prescribes.
  const bool is_latest = wire_.terms().version == Version::v1_2;
  auto text = frame.find("id");
  if (frame.has(Header::message_id) && (!text || !is_latest)) {
    text = frame.get(Header::message_id);
  }
  const Bytes header = is_latest ? "id" : "message-id";
  if (!text) {
    return frame.missing(header);
  }
  const auto delivery = DeliveryId::parse(*text, wire_.terms().session);
  if (!delivery || delivery->subscription > last_serial_) {
    return invalid_header(header, *text, "that of a MESSAGE on this connection");
  }
  WAYBILL_TRY(check(*delivery));
  if (frame.command == Command::ack) [[likely]] {
    return Settlement{*delivery, engine::Outcome::acknowledge};
  }
  auto requeue = frame.flag("requeue", true);
  WAYBILL_TRY(requeue);
  return Settlement{*delivery, *requeue ? engine::Outcome::requeue : engine::Outcome::reject};
}

// A subscription that went with its queue has left nothing to settle, through no fault of the
// client's.
Result<> Subscriptions::check(const DeliveryId& delivery) {
  Subscription* subscription = find_in(all_, delivery.subscription);
  if (subscription != nullptr && !subscription->request().browses &&
      !subscription->session().is_unsettled(delivery.tag)) {
    return fail(Errc::precondition_failed,
                "message {} of subscription '{}' is not waiting to be acknowledged", delivery.tag,
                subscription->request().name());
  }
  return {};
}

void Subscriptions::settle(const Settlement& settlement) {
  Subscription* subscription = find_in(all_, settlement.delivery.subscription);
  if (subscription != nullptr &&
      subscription->settle(settlement.delivery.tag, settlement.outcome) &&
      subscription->is_finished() &&
      find_in(active_, subscription->request().name()) != subscription) {
    forget(*subscription);
  }
}

void Subscriptions::clear() {
  for (const auto& [serial, subscription] : all_) {
    wire_.owe_sync(subscription->session().has_settled_durably());
  }
  starting_.reset();
  active_.clear();
  all_.clear();
}

}  // namespace waybill::stomp
