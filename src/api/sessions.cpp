#include "api/sessions.hpp"

#include <fmt/format.h>

#include "api/call.hpp"
#include "api/handlers.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "definitions/alerting.hpp"
#include "engine/session_token.hpp"
#include "telegram/init_data.hpp"

namespace waybill::api {
namespace {

constexpr Duration life = 12h;
constexpr size_t most_a_user = 100;

std::string hex_digest(Bytes text) {
  const std::string digest = engine::digest(text);
  return fmt::format("{:02x}", fmt::join(std::vector<uint8_t>(digest.begin(), digest.end()), ""));
}

// It ties a session to the password that opened it.
std::string token_name_for(const engine::User& user) {
  return std::string(engine::session_mark) + hex_digest(user.password.text);
}

// A Mini App's session is also tied to its bot's token, and to that bot's listing its person.
std::string mini_app_mark(const definitions::TelegramBot& bot, int64_t person) {
  return fmt::format(" {} {}", hex_digest(bot.token), person);
}

bool fits_its_user(engine::Engine& engine, const engine::Token& token, const engine::User& user) {
  const std::string start = token_name_for(user);
  if (token.name == start) {
    return true;
  }
  const auto person = parse_number<int64_t>(Bytes(token.name).substr(token.name.rfind(' ') + 1));
  return person &&
         std::ranges::any_of(definitions::all_telegram_bots(engine), [&](const auto& bot) {
           const auto* listed = bot.find_user(*person);
           return listed != nullptr && listed->user == user.name &&
                  token.name == start + mini_app_mark(bot, *person);
         });
}

std::string csrf_of(Bytes secret) {
  return hex_digest(fmt::format("csrf {}", secret));
}

// Browsers keep cookies by host alone, so two brokers on one would log each other's users out.
std::string cookie_name(const net::HttpRequest& request) {
  const Bytes host = request.header("Host").value_or("");
  const auto port = parse_number<uint16_t>(host.substr(host.rfind(':') + 1));
  return port ? fmt::format("waybill_session_{}", *port) : "waybill_session";
}

Bytes secret_in(const net::HttpRequest& request) {
  if (const auto given = request.header(session_header)) {
    return *given;
  }
  const std::string start = cookie_name(request) + "=";
  for (Bytes rest = request.header("Cookie").value_or(""); !rest.empty();) {
    const Bytes cookie = rest.substr(0, rest.find(';'));
    if (cookie.starts_with(start)) {
      return cookie.substr(start.size());
    }
    rest.remove_prefix(std::min(rest.find_first_not_of("; ", cookie.size()), rest.size()));
  }
  return {};
}

// With no Path it goes only to /api, wherever a proxy has put that.
void set_cookie(Call& call, Bytes secret, Duration lasts) {
  call.response_headers.emplace_back(
      "Set-Cookie",
      fmt::format("{}={}; Max-Age={}; HttpOnly; SameSite=Strict{}", cookie_name(call.request()),
                  secret, lasts / 1s, call.request().secure ? "; Secure" : ""));
}

engine::Logins::Origin origin_of(const net::HttpRequest& request) {
  return {request.peer.host, request.is_local()};
}

json::object describe(const Call& call, const engine::User& user, const engine::Token& token,
                      Bytes secret) {
  return {{"user", user.name},
          {"tags", to_json(user.tags)},
          {"csrf", csrf_of(secret)},
          {"clustered", call.server().is_in_cluster()},
          {"expires_at", milliseconds_of(token.expires.value_or(Time()))}};
}

void end_one(engine::Users& users, const engine::Token* ending) {
  users.revoke_tokens([&](const engine::Token& token) { return &token == ending; });
}

void make_room(engine::Users& users, const engine::User& user) {
  std::vector<const engine::Token*> own;
  for (const auto& [digest, token] : users.tokens()) {
    if (token->user == user.name && is_session(*token)) {
      own.push_back(token.get());
    }
  }
  if (own.size() >= most_a_user) {
    end_one(users, std::ranges::min(own, {}, &engine::Token::created));
  }
}

// `mark` is empty but for a Mini App.
void open_for(Call& call, const std::optional<engine::Login>& login, Bytes mark = {}) {
  // With a session from a token, revoking that token would not be the end of it.
  if (!login || login->token) {
    log_warning("HTTP login refused from {}", call.request().peer.text());
    call.respond(401, {{"error", "login_failed"}, {"reason", "the name or password is wrong"}});
    return;
  }
  const engine::User& user = *login->user;
  if (!user.has_role(engine::Role::management) && !user.has_tag(viewer_tag)) {
    call.respond(401, {{"error", "not_authorized"}, {"reason", "the user has no tag for the API"}});
    return;
  }
  engine::Users& users = call.engine().users();
  if (const auto replaced = find_session(call.engine(), call.request(), false);
      replaced && mark.empty()) {
    end_one(users, replaced->token.get());
  }
  make_room(users, user);
  const auto [secret, token] = users.issue_token(user, token_name_for(user).append(mark), life);
  json::object answer = describe(call, user, *token, secret);
  if (mark.empty()) {
    set_cookie(call, secret, life);
  } else {
    answer["secret"] = secret;
  }
  call.respond_when_synced(200, std::move(answer));
}

void open_for_mini_app(Call& call, Bytes init_data) {
  engine::Engine& engine = call.engine();
  for (const definitions::TelegramBot& bot : definitions::all_telegram_bots(engine)) {
    const auto person = telegram::signed_person(init_data, bot.token, engine.context().clock.now());
    const auto* listed = person && !bot.console_url.empty() ? bot.find_user(*person) : nullptr;
    if (listed != nullptr) {
      open_for(call, engine.logins().by_name(listed->user, {call.request().peer.host}),
               mini_app_mark(bot, listed->id));
      return;
    }
  }
  open_for(call, std::nullopt);
}

}  // namespace

std::optional<engine::Login> find_session(engine::Engine& engine, const net::HttpRequest& request,
                                          bool needs_header) {
  const Bytes secret = secret_in(request);
  const auto login = engine.users().redeem_token(secret);
  // By their digests, so that the time tells nothing.
  const bool has_header =
      engine::digest(request.header(csrf_header).value_or("")) == engine::digest(csrf_of(secret));
  const bool holds = login && (has_header || !needs_header) &&
                     fits_its_user(engine, *login->token, *login->user) &&
                     engine.logins().by_name(login->user->name, origin_of(request));
  return holds ? login : std::nullopt;
}

void end_outdated_sessions(engine::Users& users) {
  users.revoke_tokens([&](const engine::Token& token) {
    const auto user = is_session(token) ? users.find(token.user) : nullptr;
    return user && !token.name.starts_with(token_name_for(*user));
  });
}

Result<> start_session(const CallRef& call) {
  // Another site's form cannot send this type, and its script would have to ask first.
  const Bytes type = call->request().header("Content-Type").value_or("");
  if (!net::is_same_word(type.substr(0, type.find_first_of("; ")), "application/json")) {
    return fail(Errc::malformed, "the Content-Type must be application/json");
  }
  Form form(call->body);
  if (form.has("telegram")) {
    const std::string init_data = form.text("telegram");
    WAYBILL_TRY(form.finish(true));
    open_for_mini_app(*call, init_data);
    return {};
  }
  const std::string name = form.text("username");
  const std::string password = form.text("password");
  WAYBILL_TRY(form.finish(true));
  call->engine().logins().log_in(name, password, origin_of(call->request()),
                                 [call](const auto& login) { open_for(*call, login); });
  return {};
}

Result<> show_session(const CallRef& call) {
  const auto login = find_session(call->engine(), call->request(), false);
  call->respond(200, login
                         ? describe(*call, *login->user, *login->token, secret_in(call->request()))
                         : json::object{{"user", nullptr}});
  return {};
}

Result<> end_session(const CallRef& call) {
  if (const auto login = find_session(call->engine(), call->request())) {
    end_one(call->engine().users(), login->token.get());
  } else if (find_session(call->engine(), call->request(), false)) {
    return fail(Errc::malformed, "the header {} is missing or wrong", csrf_header);
  }
  set_cookie(*call, "", 0s);
  call->respond_when_synced(204, {});
  return {};
}

}  // namespace waybill::api
