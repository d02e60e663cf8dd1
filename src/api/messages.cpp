// Publishing and taking messages.
#include "api/call.hpp"
#include "api/handlers.hpp"
#include "api/message_json.hpp"
#include "bus/visit.hpp"

namespace waybill::api {
namespace {

using bus::Visit;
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

void start_visit(const CallRef& call, std::function<Result<bool>(Visit&)> step) {
  Visit::start(call->server().desk(), call->host(), call->login(),
               {.http = {call, &call->http()},
                .step = std::move(step),
                .refuse = [call](const Error& error) { call->refuse(error); }});
}

Result<Outgoing> read_outgoing(const Call& call) {
  Form form(call.body);
  Outgoing outgoing{std::string(call.exchange_parameter("name").value())};
  if (!form.has("routing_key")) {
    form.complain("routing_key", "is missing");
  }
  outgoing.routing_key = form.name("routing_key", "");
  outgoing.body = read_payload(form, call.engine().context().settings.max_message_size);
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
        {"ack_requeue_true", Outcome::release},
        {"ack_requeue_false", Outcome::acknowledge},
        {"reject_requeue_true", Outcome::release},
        {"reject_requeue_false", Outcome::reject},
        {"hold", std::nullopt}};
    Form form(call_->body);
    const int64_t count = form.integer("count");
    const auto mode = modes.find(form.text("ackmode"));
    form_.always_base64 = read_always_base64(form);
    const int64_t truncate = form.integer("truncate", INT64_MAX);
    if (count < 0 || truncate < 0) {
      form.complain(count < 0 ? "count" : "truncate", "must not be negative");
    } else if (mode == modes.end()) {
      form.complain("ackmode",
                    "must be ack_requeue_true, ack_requeue_false, reject_requeue_true, "
                    "reject_requeue_false or hold");
    }
    WAYBILL_TRY(form.finish(false));
    wanted_ = std::min<size_t>(count, most_messages);
    outcome_ = mode->second;
    form_.truncate = truncate;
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
    if (outcome_.value_or(Outcome::release) == Outcome::release || messages_.empty()) {
      call_->respond(200, std::move(messages_));
    } else {
      call_->respond_when_synced(200, std::move(messages_));
    }
    return true;
  }

 private:
  void add(const engine::Delivery& delivery, uint64_t remaining, Bytes receipt) {
    const Message& message = delivery.message;
    json::object described{{"redelivered", delivery.redelivered}, {"message_count", remaining}};
    add_message(described, message, form_);
    if (!outcome_) {
      described["receipt"] = receipt;
    }
    bytes_ += std::min(message.body.size(), form_.truncate) + message.properties.size();
    messages_.push_back(std::move(described));
  }

  CallRef call_;
  size_t wanted_ = 0;
  PayloadForm form_;
  std::optional<Outcome> outcome_;  // nothing: they are held
  json::array messages_;
  size_t bytes_ = 0;
};

}  // namespace

Result<> publish(const CallRef& call) {
  auto outgoing = read_outgoing(*call);
  WAYBILL_TRY(outgoing);
  call->body = nullptr;
  start_visit(call, [call, outgoing = std::move(*outgoing)](Visit& visit) -> Result<bool> {
    const auto published = visit.try_publish(
        {outgoing.exchange, outgoing.routing_key, outgoing.properties, outgoing.body});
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
  start_visit(call, std::move(getter));
  return {};
}

Result<> settle_receipt(const CallRef& call) {
  const auto requeue = call->query_flag("requeue");
  WAYBILL_TRY(requeue);
  Visit* visit = find_in(call->server().desk().visits, call->parameter("receipt").value());
  if (visit == nullptr || &visit->client().user() != &call->user()) {
    return fail(Errc::not_found,
                "there is no such receipt; after {} s its messages go back by themselves",
                hold_time / 1s);
  }
  WAYBILL_TRY(visit->session().settle(0, true, *requeue ? Outcome::release : Outcome::acknowledge));
  visit->end();
  call->respond_when_synced(204, {});
  return {};
}

Result<> test_aliveness(const CallRef& call) {
  start_visit(call, [call](Visit& visit) -> Result<bool> {
    constexpr Bytes name = aliveness_queue;
    engine::Client& client = visit.client();
    if (client.host().find_queue(name) == nullptr) {
      WAYBILL_TRY(client.host().declare_queue({.name = name, .exclusive = true}, &client, false));
    }
    const auto published = visit.try_publish({"", name, Properties().encode(), "test"});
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
