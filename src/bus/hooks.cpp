#include "bus/hooks.hpp"

#include "base/encodings.hpp"
#include "base/log.hpp"
#include "bus/hook_senders.hpp"
#include "bus/visit.hpp"

namespace waybill::bus {
namespace {

// GitHub sends no more.
constexpr size_t max_signed_body = 25 * mib;
constexpr size_t most_unproven_bytes = 64 * mib;
// Larger bodies are examined on a worker.
constexpr size_t small_body = 64 * kib;

net::HttpResponse refusal(unsigned status, Bytes error, Bytes reason) {
  return {status, to_valid_utf8(serialize_json({{"error", error}, {"reason", reason}}))};
}

// Most are mended at the broker, and then the same delivery gets through.
bool can_retry_help(Errc code) {
  return code != Errc::malformed && code != Errc::precondition_failed;
}

void answer_failure(net::HttpCall& http, const Error& error) {
  net::HttpResponse response = refusal(500, "not_published", error.text);
  response.headers = {{"x-gmt-error-message", to_base64(to_valid_utf8(error.text))},
                      {"x-gmt-error-retry", can_retry_help(error.code) ? "true" : "false"}};
  http.respond(std::move(response));
}

void turn_away(net::HttpCall& http) {
  const net::HttpRequest& request = http.request();
  log_warning("webhook '{}' refused from {}", request.path.back().substr(0, UINT8_MAX),
              request.peer.text());
  net::HttpResponse response =
      refusal(401, "not_authorized", "the hook's name, or its signature or token, is wrong");
  response.headers = {{"WWW-Authenticate", "Bearer"}};
  http.respond(std::move(response));
}

}  // namespace

struct Hooks::Delivery : Link<Delivery> {
  Delivery(std::shared_ptr<net::HttpCall> call, Hook its_hook, std::shared_ptr<size_t> total)
      : http(std::move(call)), hook(std::move(its_hook)), unproven_total(std::move(total)) {}
  ~Delivery() { count_as_unproven(0); }

  void count_as_unproven(size_t size) {
    *unproven_total += size - std::exchange(unproven_size, size);
  }

  // On a worker, if the body is large. Nothing else touches the request meanwhile.
  bool examine() {
    net::HttpRequest& request = http->request();
    std::string body = std::move(request.body);
    is_proven = is_proven || is_signed_for(hook, request, body);
    if (is_proven) {
      message = message_for(hook, request, std::move(body));
    }
    return is_proven;
  }

  void fail(const Error& error) const {
    log_warning("webhook '{}' from {} is not published: {}", hook.name, http->request().peer.text(),
                error.text);
    answer_failure(*http, error);
  }

  const std::shared_ptr<net::HttpCall> http;
  const Hook hook;                               // with no secret, if there is none of that name
  const std::shared_ptr<size_t> unproven_total;  // a worker's job may outlive the Hooks
  size_t unproven_size = 0;
  bool is_proven = false;
  Result<HookMessage> message;
};

Hooks::Hooks(Desk& desk, Workers& workers) : desk_(desk), workers_(workers) {}

Hooks::~Hooks() = default;

bool Hooks::is_for_a_hook(const net::HttpRequest& request) {
  return request.path.size() == 3 && request.path[0] == "bus" && request.path[1] == "hooks";
}

void Hooks::handle(const std::shared_ptr<net::HttpCall>& http) {
  const net::HttpRequest& request = http->request();
  if (request.method != "POST") {
    net::HttpResponse response = refusal(405, "method_not_allowed", "this path takes POST");
    response.headers = {{"Allow", "POST"}};
    http->respond(std::move(response));
    return;
  }
  const auto delivery = std::make_shared<Delivery>(
      http, definitions::find_hook(desk_.engine(), request.path.back()).value_or(Hook()),
      unproven_bytes_);
  if (has_token_of(delivery->hook, request)) {
    delivery->is_proven = true;
    http->read_body(desk_.engine().context().settings.max_message_size,
                    [this, delivery] { examine(delivery); });
  } else if (bears_signature(request)) {
    read_signed(delivery);
  } else {
    turn_away(*http);
  }
}

void Hooks::read_signed(const DeliveryRef& delivery) {
  arriving_.push_back(*delivery);
  delivery->http->read_body(
      std::min(desk_.engine().context().settings.max_message_size, max_signed_body),
      [this, delivery] { examine(delivery); },
      [this, delivery] {
        delivery->count_as_unproven(delivery->http->request().body.size());
        make_room();
      });
}

// The oldest go, so those who send much and then stall do not keep a real sender out.
void Hooks::make_room() {
  while (*unproven_bytes_ > most_unproven_bytes && !arriving_.empty()) {
    Delivery& oldest = arriving_.front();
    arriving_.pop_front();
    oldest.count_as_unproven(0);
    const auto http = oldest.http;  // the answer destroys the delivery
    answer_failure(*http, {Errc::no_space, "too many webhooks are arriving at once"});
  }
}

void Hooks::examine(const DeliveryRef& delivery) {
  delivery->unlink();
  const auto conclude = [this, delivery](bool is_proven) {
    delivery->count_as_unproven(0);
    if (!is_proven) {
      turn_away(*delivery->http);
    } else if (const auto started = publish(delivery); !started) {
      delivery->fail(started.error());
    }
  };
  if (delivery->http->request().body.size() <= small_body) {
    conclude(delivery->examine());
  } else {
    workers_.run(Worker::compute, [delivery] { return delivery->examine(); }, conclude);
  }
}

Result<> Hooks::publish(const DeliveryRef& delivery) {
  const Hook& hook = delivery->hook;
  engine::Engine& engine = desk_.engine();
  // The body may have taken a while.
  if (definitions::find_hook(engine, hook.name) != hook) {
    return fail(Errc::forced, "the hook was changed while this arrived");
  }
  WAYBILL_TRY(delivery->message);
  auto user = engine.users().find(hook.user);
  if (!user) {
    return fail(Errc::access_refused, "the hook's user '{}' does not exist", hook.user);
  }
  const auto host = engine.open_host(hook.host, *user);
  WAYBILL_TRY(host);
  const auto step = [&desk = desk_, delivery](Visit& visit) -> Result<bool> {
    const HookMessage& message = *delivery->message;
    const auto published = visit.try_publish({.exchange = delivery->hook.exchange,
                                              .routing_key = message.routing_key,
                                              .properties = message.properties,
                                              .body = message.body});
    WAYBILL_TRY(published);
    if (!*published) {
      return false;
    }
    if (!(*published)->routed) {
      return fail(Errc::not_found, "no queue is bound for the routing key '{}' of exchange '{}'",
                  message.routing_key, delivery->hook.exchange);
    }
    if ((*published)->refused) {
      return fail(Errc::no_space, "a queue is full");
    }
    desk.when_synced([http = delivery->http, id = message.id] {
      http->respond({200, to_valid_utf8(serialize_json(json::object{{"id", id}}))});
    });
    return true;
  };
  Visit::start(desk_, **host, {std::move(user)},
               {delivery->http, step, [delivery](const Error& error) { delivery->fail(error); }});
  return {};
}

}  // namespace waybill::bus
