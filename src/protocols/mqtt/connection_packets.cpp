// The packets that a connection takes, and its answers.
#include "base/log.hpp"
#include "protocols/mqtt/connection.hpp"

namespace waybill::mqtt {

using protocols::Step;

size_t Connection::receive(Bytes bytes) {
  heard_at_ = engine_.context().clock.uptime();
  Bytes rest = bytes;
  while (!has_left()) {
    const Packet packet = next_packet(rest);
    if (session_ == nullptr && !rest.empty() &&
        Packet{load<uint8_t>(rest.data())}.type() != Type::connect) {
      close_with({Code::unexpected, "its first packet is not MQTT's CONNECT"});
    } else if (packet.size > most_to_take_) [[unlikely]] {
      close_with(packet.size == SIZE_MAX
                     ? Fault{Code::malformed, "a packet's length is malformed"}
                     : Fault{Code::too_large, fmt::format("a packet of {} bytes is larger than {}",
                                                          packet.size, most_to_take_)});
    } else if (packet.size == 0 || packet.size > rest.size()) {
      break;
    } else if (const Checked<Step> step = is_flooded() ? Step::wait : take(packet); !step)
        [[unlikely]] {
      close_with(step.error());
    } else if (*step == Step::wait) [[unlikely]] {
      stream().pause();
      break;
    } else {
      rest.remove_prefix(packet.size);
    }
  }
  return has_left() ? bytes.size() : bytes.size() - rest.size();
}

Checked<Step> Connection::take(const Packet& packet) {
  if (packet.type() == Type::publish) {
    return take_publish(packet);
  }
  if (session_ == nullptr) {
    return take_connect(packet);
  }
  WAYBILL_TRY(take_other(packet));
  return Step::done;
}

Checked<> Connection::take_other(const Packet& packet) {
  const Type type = packet.type();
  const bool is_receipt = type >= Type::puback && type <= Type::pubcomp;
  if (!is_receipt && type != Type::subscribe && type != Type::unsubscribe &&
      type != Type::pingreq && type != Type::disconnect) {
    return fault(type == Type::auth ? Code::protocol_error : Code::unexpected,
                 fmt::format("it may not send a packet of type {} now", std::to_underlying(type)));
  }
  if (!has_right_flags(packet, version_)) {
    return fault(Code::malformed, "a packet has a reserved flag set");
  }
  if (is_receipt) {
    return take_receipt(packet);
  }
  engine_.context().run_queues();  // its answer must follow from all that came before it
  if (type == Type::pingreq) {
    WAYBILL_TRY(FieldReader(packet.body).finish());
    outbox_->review_owed();
    session_->flights().shrink();
    send(Type::pingresp, {});
    return {};
  }
  return type == Type::disconnect ? take_disconnect(packet) : take_subscribe(packet);
}

Checked<> Connection::resolve_alias(Post& post) {
  const auto alias = find_number(post.properties, Tag::topic_alias);
  if (!alias) {
    return {};
  }
  if (*alias == 0 || *alias > shared_.settings.max_topic_aliases) {
    return fault(Code::bad_topic_alias, "a topic alias is zero, or above mqtt.max_topic_aliases");
  }
  aliases_.resize(std::max<size_t>(aliases_.size(), *alias));
  std::string& topic = aliases_[*alias - 1];
  if (!post.topic.empty()) {
    topic = post.topic;
  }
  post.topic = topic;
  constexpr size_t alias_size = 3;
  if (post.properties.size() == alias_size) {
    post.properties = {};
  }
  return {};
}

Checked<Step> Connection::take_publish(const Packet& packet) {
  Publish publish;
  WAYBILL_TRY(publish.decode(packet, version_));
  if (!publish.post.properties.empty()) {
    WAYBILL_TRY(resolve_alias(publish.post));
  }
  if (!admit(packet.size)) [[unlikely]] {
    return Step::wait;
  }
  if (publish.post.qos == 2 && session_->flights().has_received(publish.id)) [[unlikely]] {
    confirm(publish, {.journaled = true});
    return Step::done;
  }
  if (publish.post.retain) [[unlikely]] {
    shared_.wills.publish_overdue();  // or an old "offline" could replace a new "online"
  }
  if (const Checked<> taken = shared_.publisher.take(publish.post, client(), session_->queue());
      !taken) [[unlikely]] {
    client().end_request();  // another engine's answer must not pass for the next one's
    return refuse(publish, taken.error());
  }
  if (publish.post.qos > 0) {
    shared_.publisher.make_all_or_none();
  }
  // The id of one at QoS 2 must reach the disk with it.
  const storage::Journal::Group together(engine_.context().store.journal());
  const auto published = shared_.publisher.publish(outbox_->conversation());
  if (!published) [[unlikely]] {
    return refuse(publish, refusal(published.error()).error());
  }
  if (published->waits) [[unlikely]] {
    return Step::wait;
  }
  if (published->refused && shared_.publisher.is_for_bus()) [[unlikely]] {
    return refuse(publish, {Code::quota_exceeded,
                            name_of(ErrorCode::queue_full) + ": a recipient's queue is full"});
  }
  if (publish.post.qos > 0) {
    if (published->refused) [[unlikely]] {
      return refuse(publish, {Code::quota_exceeded, "a full queue refused its message"});
    }
    confirm(publish, *published);
  }
  return Step::done;
}

// Only MQTT 5 can say no to a message. Otherwise the way not to confirm one is to close.
Checked<Step> Connection::refuse(const Publish& publish, Fault why) {
  why.is_told = shared_.publisher.is_for_bus();
  if (version_ != Version::v5 || publish.post.qos == 0 || why.code < Code::not_accepted) {
    return std::unexpected(std::move(why));
  }
  log_debug("refused a message of MQTT client '{}': {}", session_->id(), why.text);
  const uint16_t id = std::byteswap(publish.id);
  send_refusal(publish.answer(), {reinterpret_cast<const char*>(&id), sizeof id}, why);
  return Step::done;
}

void Connection::confirm(const Publish& publish, const engine::Session::Published& published) {
  const Type type = publish.answer();
  Code code = Code::success;
  if (type == Type::pubrec) {
    session_->flights().note_received(publish.id);
  } else if (!published.routed && version_ == Version::v5 &&
             !session_->subscriptions().match(shared_.publisher.key()).is_wanted) {
    code = Code::no_matching_subscribers;  // not even one of its own that is not local
  }
  if (published.journaled || (type == Type::pubrec && session_->is_stored())) {
    hold_until_synced();
  }
  write_receipt(output(), version_, type, publish.id, code);
}

Checked<> Connection::take_receipt(const Packet& packet) {
  Receipt receipt;
  WAYBILL_TRY(receipt.decode(packet, version_));
  if (packet.type() != Type::pubrel) {
    return outbox_->take(packet.type(), receipt);
  }
  session_->flights().forget_received(receipt.id);
  if (session_->is_stored()) {
    hold_until_synced();  // or after a crash the next message with this id would pass for a copy
  }
  write_receipt(output(), version_, Type::pubcomp, receipt.id);
  return {};
}

Checked<> Connection::take_subscribe(const Packet& packet) {
  constexpr size_t least_limit = 1000;  // so that a few too many are refused one by one
  Subscribe request;
  WAYBILL_TRY(request.decode(packet, version_,
                             std::max<size_t>(shared_.settings.max_subscriptions, least_limit)));
  const bool subscribes = packet.type() == Type::subscribe;
  const bool is_new = version_ == Version::v5;
  Buffer body;
  body.append_value(std::byteswap(request.id));
  body.append(Bytes("", is_new ? 1 : 0));  // no properties
  for (const Subscribe::Item& item : request.items) {
    if (!subscribes) {
      const bool existed = session_->unsubscribe(item.filter);
      if (is_new) {
        body.append_value(existed ? Code::success : Code::no_subscription_existed);
      }
    } else if (const auto granted = session_->subscribe(item)) {
      body.append_value(*granted);
    } else {
      log_warning("refused a subscription of MQTT client '{}': {}", session_->id(),
                  granted.error().text);
      body.append_value(is_new ? granted.error().code : Code::failure);
    }
  }
  outbox_->refresh();
  client().await_definitions();
  if (session_->is_stored() || !client().has_all_promised()) {
    hold_until_synced();
  }
  send(subscribes ? Type::suback : Type::unsuback, body.view());
  session_->send_retained();
  return {};
}

Checked<> Connection::take_disconnect(const Packet& packet) {
  Disconnect disconnect;
  WAYBILL_TRY(disconnect.decode(packet, version_));
  if (disconnect.session_expiry_s) {
    if (!session_->can_be_resumed() && *disconnect.session_expiry_s > 0) {
      return fault(Code::protocol_error, "it set a session expiry after connecting with none");
    }
    session_->set_expiry(*disconnect.session_expiry_s);
  }
  if (disconnect.code == Code::success) {
    shared_.wills.withdraw(session_->key());
  }
  detach(disconnect.session_expiry_s);
  leave();
  return {};
}

}  // namespace waybill::mqtt
