#include "bus/caller.hpp"

#include <algorithm>
#include <ctime>
#include <ranges>

#include "base/text.hpp"
#include "bus/answer_text.hpp"

namespace waybill::bus {
namespace {

using Login = definitions::Endpoint::Login;

// Enough for a login page. A longer answer costs its connection.
constexpr size_t most_read = 256 * kib;

bool is_redirect(unsigned status) {
  return status / 100 == 3;
}

// 406 is how 1C says that it has no free session.
bool means_unreachable(unsigned status) {
  return is_redirect(status) || status == 401 || status == 404 || status == 406 || status == 429 ||
         (status >= 502 && status <= 504);
}

Duration retry_after_of(const net::HttpAnswer& answer, Time now) {
  const std::string text(answer.header("Retry-After").value_or(""));
  Duration wait{};
  if (const auto seconds = parse_number<uint32_t>(text)) {
    wait = std::chrono::seconds(*seconds);
  } else if (std::tm parts{}; strptime(text.c_str(), "%a, %d %b %Y %T GMT", &parts) != nullptr) {
    wait = Time(std::chrono::seconds(timegm(&parts))) - now;
  }
  return std::max(wait, Duration{});
}

// A login page's address often has a session in its query.
std::string words_of(const net::HttpAnswer& answer) {
  const auto location = answer.header("Location");
  if (is_redirect(answer.status) && location) {
    return fmt::format("a redirect to {}, which is not followed",
                       location->substr(0, location->find_first_of("?#;")));
  }
  return useful_text_of(answer);
}

net::HttpOutcome no_call(std::string why) {
  return std::unexpected(net::HttpFailure{.text = std::move(why)});
}

}  // namespace

// A request that may have to wait for a token, or go twice.
struct Caller::Parcel {
  std::string method;
  std::string target;
  std::string body;
  net::HttpClient::Done done;
  Request request;  // its last header is the login
  bool is_repeat = false;
};

Caller::Caller(net::Loop& loop, const HttpEnvelope& envelope, const definitions::Endpoint& endpoint)
    : clock_(loop.clock()),
      envelope_(envelope),
      timeout_(endpoint.timeout),
      own_headers_(endpoint.headers),
      excuse_timer_(clock_, [this] { make_excuses(); }) {
  if (const Result<> ready = set_up(loop, endpoint); !ready) {
    fault_ = ready.error().text;
  }
}

Result<> Caller::set_up(net::Loop& loop, const definitions::Endpoint& endpoint) {
  auto url = net::Url::parse(endpoint.url);
  WAYBILL_TRY(url);
  const net::HttpClient::Settings settings{
      .tls = {endpoint.tls.authorities, endpoint.tls.certificate, endpoint.tls.key}};
  Login login = endpoint.login;
  if (login.kind == Login::Kind::none && !url->user.empty()) {
    login = {Login::Kind::basic, url->user, url->password};
  }
  if (login.kind != Login::Kind::none) {
    std::erase_if(own_headers_,
                  [](const auto& one) { return net::is_same_word(one.first, "Authorization"); });
  }
  if (login.kind == Login::Kind::basic) {
    own_headers_.emplace_back("Authorization", net::basic_login(login.name, login.secret));
  } else if (login.kind == Login::Kind::bearer) {
    own_headers_.emplace_back("Authorization", "Bearer " + login.secret);
  } else if (login.kind == Login::Kind::oauth2) {
    auto token_url = net::Url::parse(login.token_url);
    WAYBILL_TRY(token_url);
    tokens_ = std::make_unique<TokenSource>(loop, *token_url, login, settings, timeout_);
  }
  secret_ = login.secret;
  target_ = url->target;
  client_ = net::HttpClient::make(loop, *url, settings);
  return {};
}

void Caller::make_excuses() {
  for (const net::HttpClient::Done& done : std::exchange(excused_, {})) {
    done(no_call(fault_));
  }
}

void Caller::call(Request request, net::HttpClient::Done done) {
  if (!client_) {
    excused_.push_back(std::move(done));
    excuse_timer_.start_within(0ms);
    return;
  }
  HttpHeaders& headers = request.headers;
  for (const auto& own : own_headers_) {
    std::erase_if(headers,
                  [&](const auto& one) { return net::is_same_word(one.first, own.first); });
  }
  headers.insert(headers.end(), own_headers_.begin(), own_headers_.end());
  if (!tokens_) {
    send(request, std::move(done));
    return;
  }
  headers.emplace_back("Authorization", "");
  const auto parcel =
      std::make_shared<Parcel>(Parcel{std::string(request.method), std::string(request.target),
                                      std::string(request.body), std::move(done)});
  parcel->request = {parcel->method, parcel->target, std::move(headers), parcel->body,
                     request.max_answer_size};
  send_with_token(parcel);
}

void Caller::send(const Request& request, net::HttpClient::Done done) {
  client_->send({.method = request.method,
                 .target = request.target.empty() ? target_ : request.target,
                 .headers = &request.headers,
                 .body = request.body,
                 .max_body_size = std::max(request.max_answer_size, most_read),
                 .timeout = timeout_},
                std::move(done));
}

void Caller::send_with_token(const std::shared_ptr<Parcel>& parcel) {
  tokens_->get([this, parcel](const Result<std::string>& token) {
    if (!token) {
      parcel->done(no_call("no OAuth 2 token: " + token.error().text));
      return;
    }
    parcel->request.headers.back().second = "Bearer " + *token;
    send(parcel->request, [this, parcel, token = *token](net::HttpOutcome outcome) {
      if (outcome && outcome->status == 401 && !std::exchange(parcel->is_repeat, true)) {
        tokens_->discard(token);
        send_with_token(parcel);
      } else {
        last_token_ = token;
        parcel->done(std::move(outcome));
      }
    });
  });
}

std::optional<Verdict> Caller::fault_in(const net::HttpOutcome& outcome) const {
  if (!outcome) {
    using Is = net::HttpFailure::Is;
    const bool may_have_it =
        outcome.error().is == Is::broken || outcome.error().is == Is::timed_out;
    return failed(may_have_it ? Verdict::Is::timed_out : Verdict::Is::unreachable,
                  outcome.error().text);
  }
  const net::HttpAnswer& answer = *outcome;
  auto complaint = envelope_.complaint_in(answer.headers, !answer.is_success());
  if (!complaint) {
    if (is_login_page(answer)) {
      return failed(Verdict::Is::unreachable, with_status(answer, "the answer is a login page"));
    }
    return std::nullopt;
  }
  const bool has_words = !complaint->failure.words.empty();
  // Whatever the status, one that says that this message is hopeless has read it.
  const bool is_hopeless = complaint->can_retry_help == false;
  Verdict verdict =
      failed(means_unreachable(answer.status) && !is_hopeless ? Verdict::Is::unreachable
                                                              : Verdict::Is::refused,
             has_words ? complaint->failure.words : with_status(answer, words_of(answer)));
  if (!complaint->failure.code.empty()) {
    verdict.failure.code = std::move(complaint->failure.code);
  }
  verdict.can_retry_help = complaint->can_retry_help;
  verdict.retry_after = retry_after_of(answer, clock_.now());
  return verdict;
}

Verdict Caller::failed(Verdict::Is is, std::string words) const {
  return Verdict::of(is, fit_to_show(std::move(words), secrets()));
}

// The words go to the message's source, and error pages like to quote the request.
std::vector<std::string> Caller::secrets() const {
  std::vector<std::string> all = tokens_ ? tokens_->secrets() : std::vector<std::string>();
  all.push_back(last_token_);
  all.push_back(secret_);
  for (const auto& [name, value] : own_headers_) {
    all.push_back(value);
    all.push_back(value.substr(value.rfind(' ') + 1));  // without a scheme such as "Basic"
  }
  if (const size_t query = target_.find('?'); query != Bytes::npos) {
    all.push_back(target_.substr(query + 1));
    for (const auto pair : std::views::split(Bytes(target_).substr(query + 1), '&')) {
      const Bytes text(pair.begin(), pair.end());
      all.emplace_back(text.substr(text.find('=') + 1));
    }
  }
  return all;
}

}  // namespace waybill::bus
