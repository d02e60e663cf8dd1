#include "api/server.hpp"

#include "api/call.hpp"
#include "api/forwarding.hpp"
#include "api/handlers.hpp"
#include "api/peers.hpp"
#include "api/relay.hpp"
#include "api/sessions.hpp"
#include "base/log.hpp"
#include "bus/answers.hpp"
#include "operations/scale_down.hpp"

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
  return (request.method == "GET" || request.method == "HEAD") &&
         ((path.size() == 2 && path[1] == "backup") ||
          (path.size() == 6 && path[1] == "buckets" && path[3] == "files" && path[5] == "content"));
}

// A caller who asks for a dry run must never get a real one.
Result<> check_dry_run(const Call& call) {
  const bool changes = call.route().method != "GET";
  if (changes && !takes_dry_run(call.route()) && call.query_flag("dry_run") != false) {
    return fail(Errc::malformed, "this call has no dry run");
  }
  return {};
}

// Its rights are checked again, since the body or other engines may have taken a while.
bool may_go_on(Call& call) {
  Result<> allowed = call.authorize();
  allowed = allowed ? check_dry_run(call) : allowed;
  if (!allowed) {
    call.refuse(allowed.error());
  }
  return allowed.has_value();
}

void run_here(const CallRef& call) {
  if (const auto handled = may_go_on(*call) ? call->route().handler(call) : Result<>(); !handled) {
    call->refuse(handled.error());
  }
}

void run(const CallRef& call) {
  if (call->server().peers() == nullptr) {
    run_here(call);
  } else if (may_go_on(*call)) {
    spread(call, run_here);
  }
}

}  // namespace

Server::Server(const storage::Environment& environment, bus::Desk& desk, trace::Tracer& tracer)
    : environment_(environment),
      desk_(desk),
      engine_(desk.engine()),
      tracer_(tracer),
      editor_(environment, engine_),
      audit_log_(environment, engine_.context()),
      tails_(engine_),
      started_(environment.clock.uptime()),
      later_timer_(environment.clock, [this] {
        for (const auto& action : std::exchange(later_, {})) {
          action();
        }
      }) {}

Server::Server(const storage::Environment& environment, bus::Bus& bus, trace::Tracer& tracer)
    : Server(environment, bus.desk(), tracer) {
  bus_ = &bus;
  bus.audit = [this](Bytes user, Bytes address, Bytes action) {
    audit_log_.record(user, address, action);
  };
}

Server::~Server() {
  if (bus_ != nullptr) {
    bus_->audit = nullptr;
  }
  if (member_ != nullptr) {
    member_->answerer = nullptr;
  }
}

void Server::join(cluster::Member& member, membership::Administration* administration) {
  member_ = &member;
  member.answerer = [this](Bytes question, cluster::Member::Reply reply) {
    answer_question(*this, question, std::move(reply));
  };
  if (administration != nullptr) {
    peers_ = std::make_unique<Peers>(*this, member, *administration);
  }
}

void Server::announce_scale_down(std::string to, std::function<void()> done) {
  scale_down_ = std::make_shared<operations::ScaleDown>(engine_, tracer_, std::move(to));
  scale_down_->start(std::move(done));
}

// No node's name would do for a cluster, since the main journal moves.
Bytes Server::cluster_name() const {
  if (!cluster_name_.empty()) {
    return cluster_name_;
  }
  return is_in_cluster() ? Bytes("waybill") : Bytes(node.name);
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
  net::HttpRequest& request = http->request();
  if (request.path.size() == 1 && request.path.front() == "metrics") {  // where scrapers look
    request.path.insert(request.path.begin(), "api");
  }
  if (request.path.empty() || request.path.front() != "api") {
    call->refuse(not_found().error());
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

void Server::handle_as(const std::shared_ptr<net::HttpCall>& http,
                       std::optional<engine::Login> login) {
  admit(std::make_shared<Call>(*this, http), std::move(login));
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
