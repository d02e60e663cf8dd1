// `waybill declare`, `waybill delete` and `waybill purge`. They print nothing when they succeed,
// except a new token.
#include "remote/api.hpp"
#include "remote/terminal.hpp"

namespace waybill::remote {
namespace {

using enum Subject::Kind;

std::string path_for(const Subject& subject, const std::string& in) {
  switch (subject.kind) {
    case queue:
      return path_of({"queues", in, subject.name});
    case exchange:
      return path_of({"exchanges", in, subject.name});
    case binding:
      return path_of({"bindings", in, "e", subject.name, subject.to_exchange ? "e" : "q",
                      subject.destination});
    case vhost:
      return path_of({"vhosts", subject.name});
    case user:
      return path_of({"users", subject.name});
    case permission:
      return path_of({"permissions", in, subject.name});
    case policy:
      return path_of({"policies", in, subject.name});
    case operator_policy:
      return path_of({"operator-policies", in, subject.name});
    case vhost_limit:
      return path_of({"vhost-limits", in, subject.name});
    case token:
      return path_of({"tokens", subject.name});
    case connection:
      return path_of({"connections", subject.name});
  }
  std::unreachable();
}

// A new password alone must not cost an administrator the tag.
Result<json::object> describe_user(Api& api, const Subject& subject) {
  auto existing = api.get(path_of({"users", subject.name}));
  if (!existing && (existing.error().code != Errc::not_found || subject.keep_password)) {
    return std::unexpected(existing.error());
  }
  json::object body;
  if (subject.tags || !existing) {
    body["tags"] = subject.tags.value_or("");
  } else {
    body["tags"] = field(*existing, "tags");
  }
  if (!subject.keep_password) {
    auto password = read_new_password();
    WAYBILL_TRY(password);
    body["password"] = *password;
  }
  return body;
}

Result<json::object> describe(Api& api, const Subject& subject) {
  auto arguments = read_pairs(subject.arguments);
  WAYBILL_TRY(arguments);
  json::object body;
  const auto set_unless_empty = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) {
      body[key] = text;
    }
  };
  switch (subject.kind) {
    case exchange:
      body["type"] = subject.type.empty() ? "direct" : subject.type;
      body["internal"] = subject.internal;
      [[fallthrough]];
    case queue:
      body["durable"] = !subject.transient;
      body["auto_delete"] = subject.auto_delete;
      body["arguments"] = *arguments;
      break;
    case binding:
      body["routing_key"] = subject.routing_key;
      body["arguments"] = *arguments;
      break;
    case vhost:
      if (subject.description) {
        body["description"] = *subject.description;
      }
      break;
    case user:
      return describe_user(api, subject);
    case permission:
      body["configure"] = subject.configure;
      body["write"] = subject.write;
      body["read"] = subject.read;
      break;
    case policy:
    case operator_policy:
      body["pattern"] = subject.pattern;
      body["priority"] = subject.priority;
      body["definition"] = *arguments;
      set_unless_empty("apply-to", subject.apply_to);
      break;
    case vhost_limit:
      body["value"] = subject.limit;
      break;
    case token:
      body["name"] = subject.name;
      set_unless_empty("user", subject.user);
      set_unless_empty("expires_in", subject.expires_in);
      break;
    case connection:
      break;
  }
  return body;
}

// The API names a binding by a key that it makes of the routing key and the arguments.
Result<std::string> find_binding(Api& api, const std::string& path, const Subject& subject) {
  auto arguments = read_pairs(subject.arguments);
  WAYBILL_TRY(arguments);
  auto bindings = api.get(path);
  WAYBILL_TRY(bindings);
  for (const json::value& found : items(*bindings)) {
    if (text_of(field(found, "routing_key")) == subject.routing_key &&
        field(found, "arguments") == *arguments) {
      return path + path_of({text_of(field(found, "properties_key"))});
    }
  }
  return fail(Errc::not_found, "no binding from '{}' to '{}' has the key '{}' and {} arguments",
              subject.name, subject.destination, subject.routing_key,
              arguments->empty() ? "no" : "these");
}

}  // namespace

Result<> declare(const Options& options, const Subject& subject) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  auto body = describe(*api, subject);
  WAYBILL_TRY(body);
  if (subject.kind == token) {
    auto made = api->post("/tokens", *body);
    WAYBILL_TRY(made);
    return print(options.json ? indented_json(*made) : text_of(field(*made, "token")) + '\n');
  }
  WAYBILL_TRY(api->call({subject.kind == binding ? "POST" : "PUT",
                         path_for(subject, options.vhost_or_default()), compact_json(*body)}));
  return {};
}

Result<> remove(const Options& options, const Subject& subject) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  Request request{"DELETE", path_for(subject, options.vhost_or_default())};
  if (subject.kind == binding) {
    auto path = find_binding(*api, request.path, subject);
    WAYBILL_TRY(path);
    request.path = *path;
  }
  if (subject.if_empty) {
    request.path += "?if-empty=true";
  }
  if (subject.if_unused) {
    request.path += subject.if_empty ? "&if-unused=true" : "?if-unused=true";
  }
  if (!subject.reason.empty()) {
    request.header = "X-Reason: " + printable(subject.reason);
  }
  WAYBILL_TRY(api->call(request));
  return {};
}

Result<> purge(const Options& options, const std::string& queue_name) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  WAYBILL_TRY(api->call(
      {"DELETE", path_of({"queues", options.vhost_or_default(), queue_name, "contents"})}));
  return {};
}

}  // namespace waybill::remote
