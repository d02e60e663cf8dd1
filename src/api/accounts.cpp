// Users, their tokens, and the audit log.
#include "api/handlers.hpp"
#include "api/view.hpp"
#include "base/encodings.hpp"
#include "base/quantities.hpp"
#include "engine/session_token.hpp"
#include "files/file.hpp"

namespace waybill::api {
namespace {

constexpr size_t most_tokens_a_user = 1000;

json::object describe(const engine::User& user) {
  return {{"name", user.name},
          {"tags", to_json(user.tags)},
          {"hashing_algorithm", user.password.algorithm},
          {"limits", json::object()}};
}

json::object describe(const engine::Token& token) {
  return {{"id", token.id},
          {"user", token.user},
          {"name", token.name},
          {"created_at", milliseconds_of(token.created)},
          {"expires_at", time_or_null(token.expires)}};
}

bool may_manage_tokens_of(const Call& call, Bytes user) {
  return user == call.user().name || call.user().has_role(engine::Role::administrator);
}

// Reads back through the audit log, a piece at a time so that commits get their turn.
struct AuditSearch : std::enable_shared_from_this<AuditSearch> {
  bool is_narrowed() const {
    return call->query("user") || call->query("action") || since || until;
  }

  void read(uint64_t before) {
    call->server().audit_log().read(before, is_narrowed() ? 1000 : limit,
                                    [self = shared_from_this()](Result<json::array> entries) {
                                      entries ? self->take(*entries)
                                              : self->call->refuse(entries.error());
                                    });
  }

  // The names in a path are percent-encoded, and people type them as they are.
  bool has_action(Bytes done) const {
    return action.matches(done) ||
           (done.contains('%') &&
            action.matches(to_valid_utf8(files::percent_decoded(done, false))));
  }

  void take(json::array& entries) {
    bool is_over = entries.empty();
    for (const json::value& entry : entries) {
      const Time time(Duration(entry.at("timestamp").as_int64()));
      is_over = found.size() == limit || time < since.value_or(time);
      if (is_over) {
        break;
      }
      const Bytes user = entry.at("user").as_string();
      if (time <= until.value_or(time) && call->query("user").value_or(user) == user &&
          has_action(entry.at("action").as_string())) {
        found.push_back(entry);
      }
    }
    if (is_over || found.size() == limit || call->http().is_abandoned()) {
      call->respond(200, std::move(found));
    } else {
      read(entries.back().at("id").as_int64());
    }
  }

  CallRef call;
  size_t limit = 0;
  std::optional<Time> since;
  std::optional<Time> until;
  Pattern action;
  json::array found;
};

Result<> list_users_if(const CallRef& call, bool (*is_listed)(const engine::User&)) {
  std::vector<Row> rows;
  for (const auto& [name, user] : call->engine().users().all()) {
    if (is_listed(*user)) {
      rows.push_back(row_of(describe(*user)));
    }
  }
  return respond_with_list(call, std::move(rows));
}

}  // namespace

Result<> show_caller(const CallRef& call) {
  call->respond(200, {{"name", call->user().name}, {"tags", to_json(call->user().tags)}});
  return {};
}

Result<> show_user(const CallRef& call) {
  const auto user = call->engine().users().find(call->parameter("name").value());
  if (!user) {
    return not_found();
  }
  call->tag(definitions::users(), {{"name", user->name}});
  return respond_with_one(call, [&](View& view) { view.set_all(describe(*user)); });
}

Result<> list_users(const CallRef& call) {
  return list_users_if(call, [](const engine::User& /*user*/) { return true; });
}

Result<> list_users_without_rights(const CallRef& call) {
  return list_users_if(call, [](const engine::User& user) {
    return !user.unrestricted && std::ranges::all_of(user.grants, [](const auto& grant) {
      return grant.first.second.has_value();
    });
  });
}

Result<> delete_users(const CallRef& call) {
  Form form(call->body);
  if (!form.has("users")) {
    form.complain("users", "is missing");
  }
  definitions::Request request;
  for (const std::string& name : form.texts("users")) {
    request.unwanted.push_back({&definitions::users(), {{"name", name}}});
  }
  WAYBILL_TRY(form.finish(false));
  call->edit(std::move(request));
  return {};
}

Result<> list_tokens(const CallRef& call) {
  std::vector<const engine::Token*> tokens;
  for (const auto& [digest, token] : call->engine().users().tokens()) {
    if (!is_session(*token) && may_manage_tokens_of(*call, token->user)) {
      tokens.push_back(token.get());
    }
  }
  std::ranges::sort(tokens, {}, &engine::Token::created);
  std::vector<Row> rows;
  rows.reserve(tokens.size());
  for (const engine::Token* token : tokens) {
    rows.push_back(row_of(describe(*token)));
  }
  return respond_with_list(call, std::move(rows));
}

Result<> issue_token(const CallRef& call) {
  engine::Users& users = call->engine().users();
  Form form(call->body);
  const std::string name = form.name("name");
  const std::string owner = form.name("user", call->user().name);
  if (!may_manage_tokens_of(*call, owner)) {
    return fail(Errc::access_refused, "only an administrator may issue another user's token");
  }
  // Or revoking a leaked token would not be the end of it.
  if (call->login().token && !is_session(*call->login().token)) {
    return fail(Errc::access_refused, "a token cannot issue tokens; log in with a password");
  }
  if (name.starts_with(engine::session_mark)) {
    form.complain("name", "must not start with a control character");
  }
  std::optional<Duration> life;
  if (form.has("expires_in")) {
    const auto parsed = parse_duration(form.text("expires_in"));
    form.check("expires_in", parsed);
    life = parsed.value_or(Duration());
  }
  const auto user = users.find(owner);
  const auto is_owners = [&](const auto& token) {
    return token.second->user == owner && !is_session(*token.second);
  };
  if (!user) {
    form.complain("user", "does not exist");
  } else if (std::cmp_greater_equal(std::ranges::count_if(users.tokens(), is_owners),
                                    most_tokens_a_user)) {
    form.complain("user", fmt::format("has {} tokens already", most_tokens_a_user));
  }
  WAYBILL_TRY(form.finish(true));
  const auto [secret, token] = users.issue_token(*user, name, life);
  json::object answer = describe(*token);
  answer["token"] = secret;
  call->audit_note = fmt::format("{} for {}", token->id, owner);
  call->commit(201, answer);
  return {};
}

Result<> revoke_token(const CallRef& call) {
  bool found = false;
  call->engine().users().revoke_tokens([&](const engine::Token& token) {
    const bool is_it = token.id == call->parameter("id") && may_manage_tokens_of(*call, token.user);
    found |= is_it;
    return is_it;
  });
  if (!found) {
    return not_found();
  }
  call->commit(204);
  return {};
}

Result<> list_audit(const CallRef& call) {
  const auto limit = call->query_number("limit", 100, 1, 10'000);
  const auto before = call->query_number("before", INT64_MAX, 1, INT64_MAX);
  WAYBILL_TRY(limit);
  WAYBILL_TRY(before);
  const auto since = call->query_time("since");
  const auto until = call->query_time("until");
  auto action = Pattern::compile(Pattern::quote(call->query("action").value_or("")), true);
  WAYBILL_TRY(since);
  WAYBILL_TRY(until);
  WAYBILL_TRY(action);
  const auto search = std::make_shared<AuditSearch>();
  search->call = call;
  search->limit = *limit;
  search->since = *since;
  search->until = *until;
  search->action = std::move(*action);
  search->read(*before);
  return {};
}

}  // namespace waybill::api
