#include "bus/token_source.hpp"

#include <algorithm>

#include <boost/json/parse.hpp>

#include "base/text.hpp"
#include "bus/answer_text.hpp"

namespace waybill::bus {
namespace {

// Also for a token that does not say: it then serves until a service turns it down.
constexpr Duration longest_life = 24h;
constexpr Duration longest_margin = 1min;

// Some servers send the number as a text.
Duration life_of(const boost::json::value* expires_in) {
  std::optional<double> seconds;
  if (expires_in != nullptr && expires_in->is_number()) {
    seconds = expires_in->to_number<double>();
  } else if (expires_in != nullptr && expires_in->is_string()) {
    seconds = parse_number<uint32_t>(expires_in->get_string());
  }
  if (!seconds || *seconds <= 0 || *seconds * 1s >= longest_life) {
    return longest_life;
  }
  return std::chrono::duration_cast<Duration>(*seconds * 1s);
}

Bytes text_at(const boost::json::object& object, Bytes key) {
  const auto* value = object.if_contains(key);
  return value != nullptr && value->is_string() ? Bytes(value->get_string()) : Bytes();
}

}  // namespace

TokenSource::TokenSource(net::Loop& loop, const net::Url& url, definitions::Endpoint::Login login,
                         const net::HttpClient::Settings& settings, Duration timeout)
    : clock_(loop.clock()),
      login_(std::move(login)),
      target_(url.target),
      timeout_(timeout),
      client_(net::HttpClient::make(loop, url, settings)) {}

void TokenSource::get(Granted granted) {
  if (clock_.uptime() >= renew_at_ && !is_asking_) {
    ask(false);
  }
  if (clock_.uptime() < good_until_) {
    granted(token_);
  } else {
    waiting_.push_back(std::move(granted));
  }
}

void TokenSource::discard(Bytes token) {
  if (token == token_) {
    renew_at_ = good_until_ = {};
  }
}

// Unlike any other Basic login, both parts are escaped first (section 2.3.1).
std::string TokenSource::basic_login() const {
  return net::basic_login(net::percent_encoded(login_.name), net::percent_encoded(login_.secret));
}

std::vector<std::string> TokenSource::secrets() const {
  return {basic_login(), net::percent_encoded(login_.secret), token_};
}

void TokenSource::ask(bool is_fallback) {
  net::HttpHeaders headers{{"Content-Type", "application/x-www-form-urlencoded"},
                           {"Accept", "application/json"}};
  std::string form = "grant_type=client_credentials";
  if (!login_.scope.empty()) {
    form += "&scope=" + net::percent_encoded(login_.scope);
  }
  if (logs_in_by_form_ != is_fallback) {
    form += fmt::format("&client_id={}&client_secret={}", net::percent_encoded(login_.name),
                        net::percent_encoded(login_.secret));
  } else {
    headers.emplace_back("Authorization", basic_login());
  }
  is_asking_ = true;
  asked_at_ = clock_.uptime();
  client_->send(
      {.method = "POST", .target = target_, .headers = &headers, .body = form, .timeout = timeout_},
      [this, is_fallback](const net::HttpOutcome& outcome) { hear(outcome, is_fallback); });
}

// A server must take Basic, but many take only the form. Whichever worked is tried first next time.
void TokenSource::hear(const net::HttpOutcome& outcome, bool is_fallback) {
  const unsigned status = outcome ? outcome->status : 0;
  if (!is_fallback && (status == 400 || status == 401 || status == 403)) {
    ask(true);
    return;
  }
  is_asking_ = false;
  const Result<std::string> token =
      outcome ? read_grant(*outcome) : fail(Errc::io, "{}", outcome.error().text);
  if (token) {
    token_ = *token;
    logs_in_by_form_ ^= is_fallback;
  } else {
    renew_at_ = std::min(clock_.uptime() + 1s, good_until_);  // the old one may still serve
  }
  for (const Granted& granted : std::exchange(waiting_, {})) {
    granted(token);
  }
}

Result<std::string> TokenSource::read_grant(const net::HttpAnswer& answer) {
  if (!answer.is_success()) {
    return fail(Errc::access_refused, "{}", with_status(answer, useful_text_of(answer)));
  }
  const size_t start = answer.body.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  boost::system::error_code not_json;
  const auto value = boost::json::parse(Bytes(answer.body).substr(start), not_json);
  const auto* grant = value.if_object();
  const Bytes token = grant != nullptr ? text_at(*grant, "access_token") : Bytes();
  // The body is not quoted, since it may hold a token in some other form.
  if (token.empty()) {
    return fail(Errc::malformed, "the answer is not a JSON object with an access_token");
  }
  if (const Bytes type = text_at(*grant, "token_type");
      !type.empty() && !net::is_same_word(type, "bearer")) {
    return fail(Errc::malformed, "the token is of the type {}, and not a bearer token", type);
  }
  const Duration life = life_of(grant->if_contains("expires_in"));
  const Duration margin = std::min(life / 4, longest_margin);
  renew_at_ = asked_at_ + life - margin;
  good_until_ = asked_at_ + life - margin / 2;
  return std::string(token);
}

}  // namespace waybill::bus
