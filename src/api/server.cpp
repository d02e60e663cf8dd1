#include "api/server.hpp"

#include "api/call.hpp"
#include "api/handlers.hpp"
#include "api/sessions.hpp"
#include "base/log.hpp"
#include "bus/answers.hpp"

namespace waybill::api {
namespace {

// Larger bodies are parsed on a worker.
constexpr size_t small_body = 64 * kib;

size_t body_limit(const Route& route, const engine::Settings& settings) {
  if (route.scope == Scope::anyone) {
    return 16 * kib;
  }
  if (route.handler == import_definitions) {
    return 64 * mib;
  }
  if (route.kind == definitions::routes) {  // with its stylesheets and schemas
    return 16 * mib;
  }
  return route.handler == publish || route.handler == edit_and_replay || route.handler == test_route
             ? mib + 2 * settings.max_message_size
             : mib;
}

// A link cannot send a header. What it gets is an attachment, which no other page can read.
bool is_download(const net::HttpRequest& request) {
  const auto& path = request.path;
  return (request.method == "GET" || request.method == "HEAD") && path.size() == 6 &&
         path[1] == "buckets" && path[3] == "files" && path[5] == "content";
}

// A caller who asks for a dry run must never get a real one.
Result<> check_dry_run(const Call& call) {
  const bool changes = call.route().method != "GET";
  if (changes && !takes_dry_run(call.route()) && call.query_flag("dry_run") != false) {
    return fail(Errc::malformed, "this call has no dry run");
  }
  return {};
}

void run(const CallRef& call) {
  // Again, since the body may have taken a while.
  Result<> handled = call->authorize();
  handled = handled ? check_dry_run(*call) : handled;
  handled = handled ? call->route().handler(call) : handled;
  if (!handled) {
    call->refuse(handled.error());
  }
}

}  // namespace

Server::Server(const storage::Environment& environment, bus::Bus& bus, trace::Tracer& tracer)
    : environment_(environment),
      bus_(bus),
      engine_(bus.engine()),
      tracer_(tracer),
      editor_(environment, engine_),
      audit_log_(environment, engine_.context()),
      tails_(engine_),
      started_(environment.clock.uptime()),
      later_timer_(environment.clock, [this] {
        for (const auto& action : std::exchange(later_, {})) {
          action();
        }
      }) {
  bus_.audit = [this](Bytes user, Bytes address, Bytes action) {
    audit_log_.record(user, address, action);
  };
}

Server::~Server() {
  bus_.audit = nullptr;
}

Result<> Server::restore() {
  WAYBILL_TRY(editor_.restore());
  WAYBILL_TRY(audit_log_.restore());
  return environment_.catalog.for_each("cluster-name", [&](Bytes /*key*/, Bytes name) {
    cluster_name_ = name;
    return Result<>();
  });
}

void Server::rename_cluster(const std::string& name) {
  cluster_name_ = name;
  engine_.context().define({"cluster-name", "", name});
}

void Server::handle(const std::shared_ptr<net::HttpCall>& http) {
  const auto call = std::make_shared<Call>(*this, http);
  const net::HttpRequest& request = http->request();
  if (request.path.empty() || request.path.front() != "api") {
    call->refuse({Errc::not_found, "Not Found"});
  } else if (request.method != "GET" && request.method != "HEAD" &&
             request.is_from_foreign_page()) {
    call->respond(403,
                  {{"error", "forbidden"}, {"reason", "the Origin header names another site"}});
  } else if (request.path.size() == 2 && request.path.back() == "session") {
    dispatch(call, {});
  } else {
    log_in(call);
  }
}

void Server::log_in(const CallRef& call) {
  const net::HttpRequest& request = call->request();
  if (request.header(csrf_header)) {
    admit(call, find_session(engine_, request));
  } else if (is_download(request) && !request.header("Authorization")) {
    admit(call, find_session(engine_, request, false));
  } else {
    bus::log_in(engine_, request, [this, call](auto login) { admit(call, std::move(login)); });
  }
}

void Server::admit(const CallRef& call, std::optional<engine::Login> login) {
  const net::HttpRequest& request = call->request();
  if (!login) {
    if (request.header("Authorization")) {
      log_warning("HTTP login refused from {}", request.peer.text());
    }
    call->refuse({Errc::access_refused, "Login failed"});
    return;
  }
  dispatch(call, std::move(*login));
}

void Server::dispatch(const CallRef& call, engine::Login login) {
  if (!call->find_route(std::move(login))) {
    return;
  }
  if (const auto allowed = call->authorize(); !allowed) {
    call->refuse(allowed.error());
  } else if (call->route().handler == upload_file) {  // it streams its body
    run(call);
  } else {
    call->http().read_body(body_limit(call->route(), engine_.context().settings),
                           [this, call] { parse_body(call); });
  }
}

void Server::parse_body(const CallRef& call) {
  std::string text = std::move(call->http().request().body);
  const auto take = [call](Result<json::value> body) {
    if (body) {
      call->body = std::move(*body);
      run(call);
    } else {
      call->refuse(body.error());
    }
  };
  const Bytes method = call->route().method;
  if (text.empty() || (method != "PUT" && method != "POST")) {
    take(json::object());
  } else if (text.size() <= small_body) {
    take(parse_json(text));
  } else {
    environment_.workers.run(
        Worker::compute, [text = std::move(text)] { return parse_json(text); }, take);
  }
}

void Server::later(std::function<void()> action) {
  later_.push_back(std::move(action));
  later_timer_.start_within(1ms);
}

}  // namespace waybill::api
