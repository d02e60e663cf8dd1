// How an endpoint is read, and its secrets kept. No error quotes a value, since even a URL may
// hold a password.
#include <boost/algorithm/string/predicate.hpp>
#include <boost/url/pct_string_view.hpp>

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "definitions/bus_fields.hpp"
#include "definitions/pem.hpp"
#include "definitions/server.hpp"
#include "net/url.hpp"

namespace waybill::definitions {
namespace {

constexpr int64_t most_consumers = 256;
constexpr size_t longest_value = 8 * kib;
constexpr size_t most_headers = 64;

bool fits_a_header(Bytes text) {
  return text.size() <= longest_value &&
         std::ranges::none_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; });
}

struct Url {
  std::string text;  // without the login
  std::optional<json::object> login;
};

// Another scheme's URL differs from HTTP's only in its usual port.
Result<net::Url> parse_url(Bytes text, const Scheme& scheme) {
  const bool is_secure = boost::istarts_with(text, fmt::format("{}s://", scheme.name));
  if (!is_secure && !boost::istarts_with(text, fmt::format("{}://", scheme.name))) {
    return fail(Errc::malformed, "a URL must start with {0}:// or {0}s://", scheme.name);
  }
  const Bytes rest = text.substr(text.find(':'));
  auto url = net::Url::parse(fmt::format("http{}", rest));
  WAYBILL_TRY(url);
  if (url->port != net::Url::parse(fmt::format("https{}", rest))->port) {  // so it names none
    url->port = is_secure ? scheme.secure_port : scheme.port;
  }
  url->is_secure = is_secure;
  return url->target.contains('?') ? fail(Errc::malformed, "it must have no query") : url;
}

Result<Url> read_url(Bytes text, const Scheme* scheme = nullptr) {
  if (!fits_a_header(text)) {
    return fail(Errc::malformed, "it is too long, or has a control character");
  }
  const auto parsed = scheme != nullptr ? parse_url(text, *scheme) : net::Url::parse(text);
  WAYBILL_TRY(parsed);
  const size_t start = text.find("//") + 2;
  const size_t login_size =
      text.substr(start, text.find_first_of("/?#", start) - start).rfind('@') + 1;
  Url url{fmt::format("{}{}", text.substr(0, start), text.substr(start + login_size))};
  if (login_size > 0) {
    url.login = {{"user", parsed->user}};
  }
  if (!parsed->password.empty()) {
    url.login.value()["password"] = parsed->password;
  }
  return url;
}

// Calls a second.
std::optional<double> parse_rate(const json::value& value) {
  if (value.is_number()) {
    return value.to_number<double>();
  }
  const Bytes text = value.is_string() ? Bytes(value.get_string()) : Bytes();
  const size_t slash = text.find('/');
  const auto count = parse_number<double>(text.substr(0, slash));
  const auto span =
      parse_duration(fmt::format("1{}", slash == Bytes::npos ? "s" : text.substr(slash + 1)));
  const bool has_unit =
      slash == Bytes::npos || text.find_first_of(".0123456789", slash) == Bytes::npos;
  return count && span && has_unit ? std::optional(*count * 1000 / span->count()) : std::nullopt;
}

Result<json::object> read_consumers(const json::value& value) {
  Form form(value);
  const int64_t least = form.integer("min", Pace().least_parallel);
  const int64_t most = form.integer("max", std::max<int64_t>(least, Pace().most_parallel));
  if (least < 1 || least > most_consumers) {
    form.complain("min", fmt::format("must be from 1 to {}", most_consumers));
  } else if (most < least || most > most_consumers) {
    form.complain("max", fmt::format("must be from {} to {}", least, most_consumers));
  }
  WAYBILL_TRY(form.finish(true));
  return json::object{{"min", least}, {"max", most}};
}

Result<json::object> read_headers(const json::value& value) {
  static constexpr std::array own{"Host", "Content-Length", "Transfer-Encoding", "Connection"};
  if (!value.is_object() || value.get_object().size() > most_headers) {
    return fail(Errc::malformed, "at most {} names with their values are expected", most_headers);
  }
  std::map<Bytes, json::value> sorted;
  for (const auto& header : value.get_object()) {
    const Bytes name = header.key();
    const auto text = header.value().is_null() ? std::string() : as_text(header.value());
    if (name.empty() || name.size() > UINT8_MAX || !std::ranges::all_of(name, [](char letter) {
          return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
                 Bytes("!#$%&'*+-.^_`|~").contains(letter);
        })) {
      return fault_at(name, {Errc::malformed, "a name must be Latin letters, digits and dashes"});
    }
    if (std::ranges::any_of(own, [&](Bytes one) { return boost::iequals(one, name); })) {
      return fault_at(name, {Errc::malformed, fmt::format("the bus sets '{}' itself", name)});
    }
    if (!text || !fits_a_header(*text)) {
      return fault_at(
          name, {Errc::malformed, fmt::format("'{}' must be one line of text, in quotes", name)});
    }
    sorted[name] = header.value().is_null() ? json::value() : json::value(*text);
  }
  return json::object(sorted.begin(), sorted.end(), sorted.size());
}

// One that is not given stays absent. It is the last field, so that it has one place either way.
void read_secret(Form& form, Bytes key, Bytes canonical, json::object& into) {
  if (form.has(key)) {
    into[canonical] = form.text(key);
  }
}

Result<json::object> read_basic(const json::value& value) {
  Form form(value);
  json::object basic{{"user", form.name("user")}};
  if (text_at(basic, "user").contains(':')) {
    form.complain("user", "cannot have a colon");
  }
  read_secret(form, "password", "password", basic);
  WAYBILL_TRY(form.finish(true));
  return basic;
}

Result<json::object> read_oauth2(const json::value& value) {
  Form form(value);
  const Bytes url_key = spelling(form, "token-url", "token_url");
  json::object oauth2{{"token_url", form.text(url_key)},
                      {"client_id", form.name(spelling(form, "client-id", "client_id"))},
                      {"scope", form.text("scope", "")}};
  const auto url = read_url(text_at(oauth2, "token_url"));
  form.check(url_key, url);
  if (url && url->login) {
    form.complain(url_key, "cannot hold a login; that is 'client-id' and 'client-secret'");
  }
  read_secret(form, spelling(form, "client-secret", "client_secret"), "client_secret", oauth2);
  WAYBILL_TRY(form.finish(true));
  return oauth2;
}

void read_part(Form& form, Bytes key, Result<json::object> (*read)(const json::value&),
               json::object& into) {
  if (const json::value* value = form.find(key)) {
    if (auto part = read(*value); !part) {
      take_within(form, key, part.error());
    } else if (!part->empty()) {
      into[key] = std::move(*part);
    }
  }
}

Result<json::object> read_auth(const json::value& value) {
  Form form(value);
  json::object auth;
  read_part(form, "basic", read_basic, auth);
  read_part(form, "oauth2", read_oauth2, auth);
  const std::string token = form.text("bearer", "");
  if (!fits_a_header(token)) {
    form.complain("bearer", "must be one line of text");
  }
  WAYBILL_TRY(form.finish(true));
  if (value.get_object().contains("bearer")) {
    auth["bearer"] = form.has("bearer") ? json::value(token) : json::value();
  }
  if (auth.size() != value.get_object().size() || auth.size() > 1) {
    return fail(Errc::malformed, "one of 'basic', 'bearer' and 'oauth2' is expected");
  }
  return auth;
}

Result<json::object> read_tls(const json::value& value) {
  Form form(value);
  json::object tls;
  for (const Bytes key : {"ca", "certificate"}) {
    if (const std::string text = form.text(key, ""); !text.empty()) {
      form.check(key, check_certificates(text));
      tls[key] = text;
    }
  }
  read_secret(form, "key", "key", tls);
  if (tls.contains("key") && !tls.contains("certificate")) {
    form.complain("key", "needs a 'certificate'");
  }
  WAYBILL_TRY(form.finish(true));
  return tls;
}

void read_access(Form& form, const Result<Url>& url, json::object& into) {
  read_part(form, "auth", read_auth, into);
  if (url && url->login) {
    const auto basic = read_basic(*url->login);
    form.check("url", basic);
    if (!into.emplace("auth", json::object{{"basic", basic.value_or(json::object())}}).second) {
      form.complain("auth", "cannot be given along with a login in the 'url'");
    }
  }
  read_part(form, "tls", read_tls, into);
}

const json::value* find_at(const json::object& object, std::span<const Bytes> path) {
  const json::value* value = object.if_contains(path.front());
  return value != nullptr && path.size() > 1 ? find_at(value->as_object(), path.subspan(1)) : value;
}

std::string text_or_none(const json::object& object, std::initializer_list<Bytes> path) {
  const json::value* value = find_at(object, path);
  return value != nullptr ? std::string(value->as_string()) : std::string();
}

using Path = std::vector<Bytes>;

// Of each secret that the endpoint has, or could have.
std::vector<Path> secrets_in(const json::object& endpoint) {
  std::vector<Path> paths;
  const auto add = [&](const Path& sign, const Path& secret) {
    if (find_at(endpoint, sign) != nullptr) {
      paths.push_back(secret);
    }
  };
  add({"auth", "basic"}, {"auth", "basic", "password"});
  add({"auth", "bearer"}, {"auth", "bearer"});
  add({"auth", "oauth2"}, {"auth", "oauth2", "client_secret"});
  add({"tls", "certificate"}, {"tls", "key"});
  if (const json::value* headers = endpoint.if_contains("headers")) {
    for (const auto& header : headers->as_object()) {
      paths.push_back({"headers", header.key()});
    }
  }
  return paths;
}

json::value& place_at(json::object& object, std::span<const Bytes> path) {
  json::value& value = object[path.front()];
  return path.size() > 1 ? place_at(value.as_object(), path.subspan(1)) : value;
}

std::unexpected<Error> fault_along(const Path& path, Bytes complaint) {
  Error error{Errc::malformed, fmt::format("'{}' {}", path.back(), complaint)};
  for (const Bytes key : path | std::views::reverse) {
    error = fault_at(key, error).error();
  }
  return std::unexpected(error);
}

// A secret never follows a changed address, or whoever may edit one could have it sent to them.
const json::value* find_kept(const json::object& endpoint, const Path& path,
                             std::span<const json::object* const> earlier) {
  const auto addresses = [&](const json::object& one) {
    return std::pair(text_at(one, "url"), path.back() == "client_secret"
                                              ? text_or_none(one, {"auth", "oauth2", "token_url"})
                                              : "");
  };
  for (const json::object* one : earlier) {
    if (const json::value* kept = find_at(*one, path);
        kept != nullptr && addresses(*one) == addresses(endpoint)) {
      return kept;
    }
  }
  return nullptr;
}

}  // namespace

void read_pace(Form& form, json::object& into) {
  read_part(form, "consumers", read_consumers, into);
  if (const json::value* rate = form.find("rate")) {
    if (const double calls = parse_rate(*rate).value_or(0); !(calls >= 1e-6 && calls <= 1e9)) {
      form.complain("rate", R"(must be a number of calls a second, or such as "600/m")");
    }
    into["rate"] = *rate;
  }
}

Pace pace_in(const json::object& item) {
  Pace pace{1, 1, item.contains("rate") ? parse_rate(item.at("rate")).value() : 0};
  if (const json::value* consumers = item.if_contains("consumers")) {
    pace.least_parallel = consumers->at("min").to_number<uint32_t>();
    pace.most_parallel = consumers->at("max").to_number<uint32_t>();
  }
  return pace;
}

json::object read_endpoint_keys(Form& form) {
  const auto url = read_url(form.text("url"));
  form.check("url", url);
  json::object endpoint{{"url", url ? url->text : ""},
                        {"consumers", read_consumers(json::object()).value()},
                        {"timeout", read_span(form, "timeout", "2m", 24h)}};
  read_pace(form, endpoint);
  read_part(form, "headers", read_headers, endpoint);
  read_access(form, url, endpoint);
  return endpoint;
}

json::object read_server_keys(Form& form, const Scheme& scheme) {
  const auto url = read_url(form.text("url"), &scheme);
  form.check("url", url);
  json::object server{{"url", url ? url->text : ""},
                      {"timeout", read_span(form, "timeout", "2m", 24h)}};
  read_access(form, url, server);
  if (server.contains("auth") && !server.at("auth").as_object().contains("basic")) {
    form.complain("auth", "can only be 'basic' here");
  }
  return server;
}

Server server_of(const json::object& item, const Scheme& scheme) {
  const auto url = parse_url(text_at(item, "url"), scheme);
  ensure(url.has_value());
  const Endpoint endpoint = endpoint_of(item);
  return Server{url->host,           url->port,
                url->is_secure,      boost::urls::pct_string_view(url->target).decode().substr(1),
                endpoint.login.name, endpoint.login.secret,
                endpoint.tls,        endpoint.timeout};
}

Result<json::object> read_endpoint(const json::value& value) {
  Form form(value);
  json::object endpoint = read_endpoint_keys(form);
  WAYBILL_TRY(form.finish(true));
  return endpoint;
}

// A hidden secret with no endpoint before it comes from an export, which must import all the same.
Result<> complete_endpoint(json::object& endpoint, std::span<const json::object* const> earlier) {
  for (const Path& path : secrets_in(endpoint)) {
    json::value& secret = place_at(endpoint, path);
    if (!secret.is_null() && secret != hidden_secret) {
      continue;
    }
    if (const json::value* kept = find_kept(endpoint, path, earlier)) {
      secret = *kept;
    } else if (secret.is_null() ? path.back() == "password" : earlier.empty()) {
      secret = "";
    } else {
      return fault_along(path, secret.is_null()
                                   ? "is missing"
                                   : "must be given, since a secret is kept only for the same URL");
    }
  }
  if (const std::string key = text_or_none(endpoint, {"tls", "key"}); !key.empty()) {
    if (auto fits = check_key(key, text_or_none(endpoint, {"tls", "certificate"})); !fits) {
      return fault_along({"tls", "key"}, "will not do: " + fits.error().text);
    }
  }
  return {};
}

Result<> complete_endpoint_at(Bytes key, Item& item, const Item* current) {
  json::value* endpoint = item.if_contains(key);
  if (endpoint == nullptr) {
    return {};
  }
  std::vector<const json::object*> earlier;
  if (current != nullptr && current->contains(key)) {
    earlier.push_back(&current->at(key).as_object());
  }
  const auto completed = complete_endpoint(endpoint->as_object(), earlier);
  return completed ? completed : fault_at(key, completed.error());
}

void hide_endpoint_secrets(json::object& endpoint) {
  for (const Path& path : secrets_in(endpoint)) {
    if (json::value& secret = place_at(endpoint, path); secret != "") {
      secret = hidden_secret;
    }
  }
}

Endpoint endpoint_of(const json::object& item) {
  using Login = Endpoint::Login;
  const auto text = [&](std::initializer_list<Bytes> path) { return text_or_none(item, path); };
  Endpoint endpoint{.url = text({"url"}),
                    .tls = {.authorities = text({"tls", "ca"}), .key = text({"tls", "key"})},
                    .timeout = parse_duration(text({"timeout"})).value(),
                    .pace = pace_in(item)};
  if (!endpoint.tls.key.empty()) {
    endpoint.tls.certificate = text({"tls", "certificate"});
  }
  if (const std::string user = text({"auth", "basic", "user"}); !user.empty()) {
    endpoint.login = {Login::Kind::basic, user, text({"auth", "basic", "password"})};
  } else if (const std::string token = text({"auth", "bearer"}); !token.empty()) {
    endpoint.login = {.kind = Login::Kind::bearer, .secret = token};
  } else if (const std::string client = text({"auth", "oauth2", "client_id"}); !client.empty()) {
    endpoint.login = {Login::Kind::oauth2, client, text({"auth", "oauth2", "client_secret"}),
                      text({"auth", "oauth2", "token_url"}), text({"auth", "oauth2", "scope"})};
  }
  if (const json::value* headers = item.if_contains("headers")) {
    for (const auto& header : headers->as_object()) {
      if (header.value() != "") {
        endpoint.headers.emplace_back(header.key(), header.value().as_string());
      }
    }
  }
  return endpoint;
}

}  // namespace waybill::definitions
