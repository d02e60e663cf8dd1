#include "protocols/mqtt/publisher.hpp"

#include "engine/virtual_host.hpp"
#include "protocols/mqtt/bus_topics.hpp"

namespace waybill::mqtt {

using Published = engine::Session::Published;

std::unexpected<Fault> refusal(const Error& error) {
  if (error.code == Errc::no_space) {
    return fault(Code::quota_exceeded, error.text);
  }
  const bool is_about_rights =
      error.code == Errc::access_refused || error.code == Errc::not_allowed;
  return fault(is_about_rights ? Code::not_authorized : Code::not_accepted, error.text);
}

Checked<> check_rights(const engine::User& user, const engine::VirtualHost& host,
                       engine::Right right, Bytes key) {
  Result<> allowed = user.check(right, host, engine::Destination::Kind::exchange, topic_exchange);
  if (allowed) {
    allowed = user.check_key(right, *host.find_exchange(topic_exchange), key);
  }
  return allowed ? Checked<>() : refusal(allowed.error());
}

Checked<> Publisher::take_topic(Bytes topic) {
  WAYBILL_TRY(check_topic(topic));
  if (topic.starts_with('$') && is_reserved_topic(topic)) {
    return fault(Code::not_authorized, "topics under $SYS and $share are reserved");
  }
  topic_ = topic;
  swap_separators(topic, key_);
  return {};
}

Checked<> Publisher::take(const Post& post, const engine::Client& client,
                          const engine::Queue* sender) {
  is_for_bus_ =
      !client.user().system.empty() && is_bus_topic(post.topic, client.user(), client.host());
  if (post.topic != topic_ || post.topic.empty()) {
    WAYBILL_TRY(take_topic(post.topic));
  }
  // As headers, they must fit into one frame of an AMQP consumer's.
  constexpr size_t max_properties_size = 96 * kib;
  if (post.properties.size() > max_properties_size) [[unlikely]] {
    return fault(Code::not_accepted, "a message's properties take more than 96 KiB");
  }
  const Time now = context_.clock.now();
  const Bytes prefix = context_.settings.envelope_prefix;
  Message message = is_for_bus_
                        ? composer_.compose_for_bus(post, envelope_in(post.topic, prefix), now)
                        : composer_.compose(post, key_, now);
  // The response topic of another protocol's request, which names its client's private queue.
  const bool is_answer =
      topic_.starts_with("amq.") && !is_for_bus_ && client.host().find_queue(topic_) != nullptr;
  if (is_answer) [[unlikely]] {
    message.exchange = {};
    message.routing_key = topic_;
  }
  if (const Result<> taken = publication_.take(message); !taken) [[unlikely]] {
    return refusal(taken.error());
  }
  publication_.sender = sender;
  publication_.expendable = post.qos == 0 && !is_for_bus_;
  publication_.all_or_none = false;
  retains_ = post.retain && !is_for_bus_ && !is_answer;
  return {};
}

Result<Published> Publisher::publish_retained(engine::Session& session) {
  engine::Retained& retained = context_.retained;
  if (!retained.is_loaded()) {
    context_.screened_clients.push_back(session.client().id());
    return Published{.waits = true};
  }
  const std::string& host = session.client().host().name();
  const Message message = publication_.message();
  if (retained.size() >= max_retained_ && !message.body.empty() && !retained.has(host, key_)) {
    return fail(Errc::no_space, "there are as many retained messages as mqtt.max_retained");
  }
  const storage::Journal::Group together(context_.store.journal());
  auto published = session.publish(publication_, false);
  if (!published || published->waits || (published->refused && publication_.all_or_none)) {
    return published;
  }
  if (message.body.empty()) {
    retained.drop(host, key_);
  } else {
    const auto& life = publication_.ttl();
    retained.keep(host, message, life ? message.arrived + *life : storage::never);
  }
  published->journaled = true;
  return published;
}

}  // namespace waybill::mqtt
