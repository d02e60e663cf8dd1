#include "api/call.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>

#include "api/relay.hpp"
#include "api/sessions.hpp"
#include "base/encodings.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "engine/client.hpp"

namespace waybill::api {
namespace {

struct HttpStatus {
  unsigned code;
  Bytes name;
};

HttpStatus status_of(Errc code) {
  switch (code) {
    case Errc::access_refused:
      return {401, "not_authorized"};
    case Errc::not_found:
      return {404, "Object Not Found"};
    case Errc::forced:
    case Errc::io:
    case Errc::no_space:
    case Errc::sync_failed:
    case Errc::damaged:
      return {503, "service_unavailable"};
    default:
      return {400, "bad_request"};
  }
}

}  // namespace

std::string percent_encode(Bytes text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars - '~');
}

bool Call::find_route(engine::Login login) {
  login_ = std::move(login);
  const Bytes method = request().method == "HEAD" ? Bytes("GET") : request().method;
  std::vector<Bytes> allowed;
  std::optional<Bytes> path;
  for (const Route& route : routes()) {
    auto parameters = path.value_or(route.path) == route.path
                          ? match(route, std::span(request().path).subspan(1))
                          : std::nullopt;
    if (parameters && route.method == method) {
      route_ = &route;
      parameters_ = std::move(*parameters);
      return true;
    }
    if (parameters) {
      path = route.path;
      allowed.push_back(route.method);
    }
  }
  if (allowed.empty()) {
    refuse(not_found().error());
  } else {
    const std::string methods = fmt::to_string(fmt::join(allowed, ", "));
    response_headers.emplace_back("Allow", methods);
    respond(405, {{"error", "method_not_allowed"}, {"reason", "this path takes " + methods}});
  }
  return false;
}

bool Call::may_see(const std::string& host, Scope scope) const {
  using engine::Role;
  // Not may_enter(): being a system lets a user in to send and receive, and gives it nothing here.
  return user().unrestricted || user().grants.contains({host, std::nullopt}) ||
         (scope == Scope::view && sees_all()) ||
         (scope != Scope::use && user().has_role(Role::administrator));
}

bool Call::is_viewer_here() const {
  return user().has_tag(viewer_tag) && admits_viewers(*route_);
}

bool Call::sees_all() const {
  return user().has_role(engine::Role::monitoring) || is_viewer_here();
}

bool Call::has_login() const {
  return login_.user && login_.is_valid(engine().context().clock.now());
}

bool Call::lacks_tag() const {
  return route_ != nullptr && route_->scope != Scope::anyone && has_login() &&
         !user().has_role(route_->role) && !is_viewer_here();
}

Result<> Call::authorize() const {
  if (route_->scope == Scope::anyone) {
    return {};
  }
  if (!has_login()) {
    return fail(Errc::access_refused, "Login failed");
  }
  if (lacks_tag()) {
    const engine::Role lacking =
        user().has_role(engine::Role::management) ? route_->role : engine::Role::management;
    return fail(Errc::access_refused, "Not {} user",
                engine::role_names.at(std::to_underlying(lacking)));
  }
  const auto host = parameters_.find("vhost");
  if (host == parameters_.end()) {
    return route_->scope == Scope::none || may_see(std::string(engine::bus_host), route_->scope)
               ? Result<>()
               : fail(Errc::access_refused, "User not authorised to access virtual host");
  }
  // Only those who may list all virtual hosts learn that one does not exist.
  const bool exists = engine().find_host(host->second) != nullptr;
  if (!exists && may_see(host->second, Scope::view)) {
    // As in RabbitMQ, a permission for a missing one is a bad request, which its handler says.
    return route_->method == "PUT" && parameters_.contains("user") ? Result<>() : not_found();
  }
  if (!exists || !may_see(host->second, route_->scope)) {
    return fail(Errc::access_refused, "User not authorised to access virtual host");
  }
  return {};
}

std::optional<Bytes> Call::parameter(Bytes name) const {
  const auto found = parameters_.find(name);
  return found != parameters_.end() ? std::optional<Bytes>(found->second) : std::nullopt;
}

std::optional<Bytes> Call::exchange_parameter(Bytes name) const {
  const auto given = parameter(name);
  return given == "amq.default" ? "" : given;
}

std::optional<Bytes> Call::query(Bytes name) const {
  const auto found = request().query.find(name);
  return found != request().query.end() ? std::optional<Bytes>(found->second) : std::nullopt;
}

// Anything else is refused, since dry_run=1 must not be taken for a real run.
Result<bool> Call::query_flag(Bytes name) const {
  const Bytes value = query(name).value_or("false");
  if (value != "true" && value != "True" && value != "false" && value != "False") {
    return fail(Errc::malformed, "the parameter '{}' must be true or false", name);
  }
  return value == "true" || value == "True";
}

Result<int64_t> Call::query_number(Bytes name, int64_t fallback, int64_t least,
                                   int64_t most) const {
  const auto number = query(name) ? parse_number<int64_t>(query(name).value()) : fallback;
  if (query(name) && (!number || *number < least || *number > most)) {
    return fail(Errc::malformed, "the parameter '{}' must be a whole number from {} to {}", name,
                least, most);
  }
  return number.value_or(fallback);
}

Result<std::optional<Time>> Call::query_time(Bytes name) const {
  const auto text = query(name);
  if (!text) {
    return std::nullopt;
  }
  const auto time = parse_time(*text);
  if (!time) {
    return fail(Errc::malformed, "the parameter '{}': {}", name, time.error().text);
  }
  return *time;
}

std::vector<engine::VirtualHost*> Call::visible_hosts() const {
  if (parameters_.contains("vhost")) {
    return {&host()};
  }
  const Scope scope = route_->path.ends_with("policies") ? Scope::administer : Scope::view;
  std::vector<engine::VirtualHost*> hosts;
  for (const auto& [name, each] : engine().hosts()) {
    if (may_see(name, scope)) {
      hosts.push_back(each.get());
    }
  }
  return hosts;
}

bool Call::may_see(const engine::Client& client) const {
  return client.connection().is_listed() && (sees_all() || client.user_name() == user().name);
}

Result<definitions::Item> Call::read_item(const definitions::Kind& kind,
                                          const definitions::Item& given, bool is_strict) {
  if (json::object* fields = body.if_object()) {
    for (const auto& field : given) {
      (*fields)[field.key()] = field.value();
    }
  }
  Form form(body);
  definitions::Item item = kind.read(form);
  WAYBILL_TRY(form.finish(is_strict));
  return item;
}

std::function<void(Result<json::value>)> Call::replier() {
  return [self = shared_from_this()](Result<json::value> answer) {
    if (!answer) {
      self->refuse(answer.error());
      return;
    }
    // It may be many megabytes, which are slow to free as well.
    self->server_.bus().workers().run(
        Worker::compute,
        [value = std::move(*answer)]() mutable { return serialize_json(std::exchange(value, {})); },
        [self](std::string text) { self->respond_with_text(200, std::move(text)); });
  };
}

void Call::respond(unsigned status, const json::value& answer) {
  respond_with_text(status, answer.is_null() ? "" : serialize_json(answer));
}

void Call::respond_with_text(unsigned status, std::string text) {
  response_headers.emplace_back("Cache-Control", "no-store");
  http_->respond({.status = status,
                  .body = to_valid_utf8(std::move(text)),
                  .headers = std::move(response_headers)});
}

void Call::refuse(const Error& error) {
  // A thing that the body names and that does not exist is a fault of the body.
  const bool is_in_body = error.code == Errc::not_found && !error.field.empty();
  const HttpStatus status = status_of(is_in_body ? Errc::malformed : error.code);
  json::object answer{{"error", status.name}, {"reason", error.text}};
  if (!error.field.empty()) {
    answer["field"] = error.field;
  }
  // RabbitMQ's reason names `management` to a user who has no tag, whatever the route needs.
  if (status.code == 401 && lacks_tag()) {
    answer["needed_tag"] = engine::role_names.at(std::to_underlying(route_->role));
  }
  if (status.code == 401 && request().header(csrf_header)) {
    // The console has its own login, and the browser must not put up another.
    answer["error"] = has_login() ? status.name : "session_ended";
  } else if (status.code == 401) {
    // Monitoring checks written for RabbitMQ give their password only to a realm of this name.
    response_headers.emplace_back("WWW-Authenticate", R"(Basic realm="RabbitMQ Management")");
  }
  respond(status.code, answer);
}

void Call::respond_when_synced(unsigned status, json::value answer) {
  server_.desk().when_synced([self = shared_from_this(), status, answer = std::move(answer)] {
    self->respond(status, answer);
  });
}

void Call::respond_when_defined(unsigned status, json::value answer) {
  server_.desk().when_defined([self = shared_from_this(), status, answer = std::move(answer)] {
    self->respond(status, answer);
  });
}

void Call::audit(std::optional<uint64_t> version) {
  std::string action = request().method + " ";
  for (const std::string& segment : request().path) {
    action.append("/").append(percent_encode(segment));
  }
  if (!audit_note.empty()) {
    action += fmt::format(" ({})", audit_note);
  }
  if (brief) {
    response_headers.emplace_back(audit_header, action);
  } else {
    server_.audit_log().record(user().name, request().peer.host, action, version);
  }
}

void Call::commit(unsigned status, json::value answer, std::optional<uint64_t> version) {
  if (version) {
    end_outdated_sessions(engine().users());
  }
  audit(version);
  respond_when_defined(status, std::move(answer));
}

const json::object& Call::surveyed() {
  if (!survey) {
    survey = spread_of(*route_).survey(*this);
  }
  return *survey;
}

}  // namespace waybill::api
