// Publishing and taking messages.
#include "api/handlers.hpp"
#include "api/message_json.hpp"
#include "api/visit.hpp"
#include "base/encodings.hpp"

namespace waybill::api {
namespace {

using engine::Outcome;
using Got = engine::Session::Got;

// One answer stops at whichever comes first.
constexpr size_t most_messages = 10'000;
constexpr size_t most_bytes = 16 * mib;
constexpr Duration hold_time = 60s;

struct Outgoing {
  std::string exchange;
  std::string routing_key;
  std::string properties;
  std::string body;
};

// Nothing while the disk is behind.
Result<std::optional<engine::Session::Published>> try_publish(Visit& visit,
                                                              const Outgoing& outgoing) {
  const engine::Context& context = visit.client().context();
  if (outgoing.body.size() > context.settings.max_message_size) {
    return fault_at(
        "payload",
        {Errc::malformed, fmt::format("message size {} is larger than configured max size {}",
                                      outgoing.body.size(), context.settings.max_message_size)});
  }
  const engine::Hindrance hindrance = visit.client().admit(outgoing.body.size());
  if (hindrance == engine::Hindrance::disk) {
    return fail(Errc::no_space, "publishers are held, since the disk is nearly full");
  }
  if (hindrance != engine::Hindrance::none) {
    return std::nullopt;
  }
  engine::Publication publication;
  WAYBILL_TRY(publication.take({.exchange = outgoing.exchange,
                                .routing_key = outgoing.routing_key,
                                .properties = outgoing.properties,
                                .body = outgoing.body,
                                .arrived = context.clock.now()}));
  return visit.session().publish(publication, true);
}

Result<Outgoing> read_outgoing(const Call& call) {
  Form form(call.body);
  Outgoing outgoing{std::string(call.exchange_parameter("name").value())};
  if (!form.has("routing_key")) {
    form.complain("routing_key", "is missing");
  }
  outgoing.routing_key = form.name("routing_key", "");
  outgoing.body = form.text("payload");
  const std::string encoding = form.text("payload_encoding", "string");
  if (encoding == "base64") {
    auto decoded = from_base64(outgoing.body);
    if (!decoded) {
      form.complain("payload", "is not Base64");
    }
    outgoing.body = std::move(decoded).value_or("");
  } else if (encoding != "string") {
    form.complain("payload_encoding", "must be string or base64");
  }
  auto properties = read_properties(form.find("properties"));
  WAYBILL_TRY(form.finish(false));
  WAYBILL_TRY(properties);
  outgoing.properties = std::move(*properties);
  return outgoing;
}

class Getter {
 public:
  explicit Getter(CallRef call) : call_(std::move(call)) {}

  Result<> read_request() {
    static const std::map<Bytes, std::optional<Outcome>> modes{
        {"ack_requeue_true", Outcome::requeue},
        {"ack_requeue_false", Outcome::acknowledge},
        {"reject_requeue_true", Outcome::requeue},
        {"reject_requeue_false", Outcome::reject},
        {"hold", std::nullopt}};
    Form form(call_->body);
    const int64_t count = form.integer("count");
    const auto mode = modes.find(form.text("ackmode"));
    const std::string encoding = form.text("encoding", "auto");
    const int64_t truncate = form.integer("truncate", INT64_MAX);
    if (count < 0 || truncate < 0) {
      form.complain(count < 0 ? "count" : "truncate", "must not be negative");
    } else if (mode == modes.end()) {
      form.complain("ackmode",
                    "must be ack_requeue_true, ack_requeue_false, reject_requeue_true, "
                    "reject_requeue_false or hold");
    } else if (encoding != "auto" && encoding != "base64") {
      form.complain("encoding", "must be auto or base64");
    }
    WAYBILL_TRY(form.finish(false));
    wanted_ = std::min<size_t>(count, most_messages);
    outcome_ = mode->second;
    always_base64_ = encoding == "base64";
    truncate_ = truncate;
    return {};
  }

  Result<bool> operator()(Visit& visit) {
    visit.on_message = [&](const engine::Delivery& delivery, uint64_t remaining) {
      add(delivery, remaining, visit.receipt());
    };
    visit.client().context().run_queues();
    const auto queue =
        visit.client().host().queue_to_read(call_->parameter("name").value(), visit.client());
    WAYBILL_TRY(queue);
    for (Result<Got> got = Got::message;
         got == Got::message && messages_.size() < wanted_ && bytes_ < most_bytes;) {
      got = visit.session().get(**queue, true);
      WAYBILL_TRY(got);
      if (got == Got::not_yet) {
        return false;
      }
    }
    if (outcome_) {
      WAYBILL_TRY(visit.session().settle(0, true, *outcome_));
    } else if (!messages_.empty()) {
      visit.keep_for(hold_time);
    }
    if (outcome_.value_or(Outcome::requeue) == Outcome::requeue || messages_.empty()) {
      call_->respond(200, std::move(messages_));
    } else {
      call_->respond_when_synced(200, std::move(messages_));
    }
    return true;
  }

 private:
  void add(const engine::Delivery& delivery, uint64_t remaining, Bytes receipt) {
    const Message& message = delivery.message;
    const Bytes payload = message.body.substr(0, truncate_);
    const bool is_text = !always_base64_ && is_utf8(payload);
    json::object described{{"payload_bytes", message.body.size()},
                           {"redelivered", delivery.redelivered},
                           {"exchange", message.exchange},
                           {"routing_key", message.routing_key},
                           {"message_count", remaining}};
    described["properties"] = properties_to_json(message.properties);
    described["payload"] = is_text ? std::string(payload) : to_base64(payload);
    described["payload_encoding"] = is_text ? "string" : "base64";
    if (!outcome_) {
      described["receipt"] = receipt;
    }
    bytes_ += payload.size() + message.properties.size();
    messages_.push_back(std::move(described));
  }

  CallRef call_;
  size_t wanted_ = 0;
  size_t truncate_ = 0;
  std::optional<Outcome> outcome_;  // nothing: they are held
  bool always_base64_ = false;
  json::array messages_;
  size_t bytes_ = 0;
};

}  // namespace

Result<> publish(const CallRef& call) {
  auto outgoing = read_outgoing(*call);
  WAYBILL_TRY(outgoing);
  call->body = nullptr;
  Visit::start(call, [call, outgoing = std::move(*outgoing)](Visit& visit) -> Result<bool> {
    const auto published = try_publish(visit, outgoing);
    WAYBILL_TRY(published);
    if (!*published) {
      return false;
    }
    if ((*published)->refused) {
      return fail(Errc::precondition_failed, "Unable to publish message. Check queue limits.");
    }
    const json::object answer{{"routed", (*published)->routed}};
    if ((*published)->journaled) {
      call->respond_when_synced(200, answer);
    } else {
      call->respond(200, answer);
    }
    return true;
  });
  return {};
}

Result<> get_messages(const CallRef& call) {
  Getter getter(call);
  WAYBILL_TRY(getter.read_request());
  Visit::start(call, std::move(getter));
  return {};
}

Result<> settle_receipt(const CallRef& call) {
  const auto requeue = call->query_flag("requeue");
  WAYBILL_TRY(requeue);
  Visit* visit = find_in(call->server().visits, call->parameter("receipt").value());
  if (visit == nullptr || &visit->client().user() != &call->user()) {
    return fail(Errc::not_found,
                "there is no such receipt; after {} s its messages go back by themselves",
                hold_time / 1s);
  }
  WAYBILL_TRY(visit->session().settle(0, true, *requeue ? Outcome::requeue : Outcome::acknowledge));
  visit->end();
  call->respond_when_synced(204, {});
  return {};
}

Result<> test_aliveness(const CallRef& call) {
  Visit::start(call, [call](Visit& visit) -> Result<bool> {
    constexpr Bytes name = "aliveness-test";
    engine::Client& client = visit.client();
    if (client.host().find_queue(name) == nullptr) {
      WAYBILL_TRY(client.host().declare_queue({.name = name, .exclusive = true}, &client, false));
    }
    const auto published =
        try_publish(visit, {"", std::string(name), Properties().encode(), "test"});
    WAYBILL_TRY(published);
    if (!*published) {
      client.remove_exclusive_queues();  // another check may come meanwhile
      return false;
    }
    const auto queue = client.host().queue_to_read(name, client);
    WAYBILL_TRY(queue);
    visit.on_message = [](const engine::Delivery& /*delivery*/, uint64_t /*remaining*/) {};
    if (visit.session().get(**queue, false) != Got::message) {
      return fail(Errc::io, "the test message did not come back");
    }
    call->respond(200, json::object{{"status", "ok"}});
    return true;
  });
  return {};
}

}  // namespace waybill::api
