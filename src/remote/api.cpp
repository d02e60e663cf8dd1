#include "remote/api.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <boost/json/parse.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/grammar/ci_string.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <curl/curl.h>

#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "remote/signals.hpp"
#include "remote/terminal.hpp"

namespace waybill::remote {
namespace {

namespace urls = boost::urls;

constexpr const char* default_url = "http://127.0.0.1:15672";
constexpr long connect_timeout_s = 10;
constexpr long silence_timeout_s = 120;
constexpr long download_buffer_size = 512 * kib;
// A message's headers may nest deeper than a request may.
constexpr size_t max_answer_depth = 256;

// With all that it needs, it would take a third of an adapter's memory.
struct Libcurl : SharedLibrary {
  Libcurl() : SharedLibrary("libcurl.so.4") {}

  decltype(&curl_easy_cleanup) easy_cleanup = find("curl_easy_cleanup");
  decltype(&curl_easy_getinfo) easy_getinfo = find("curl_easy_getinfo");
  decltype(&curl_easy_init) easy_init = find("curl_easy_init");
  decltype(&curl_easy_perform) easy_perform = find("curl_easy_perform");
  decltype(&curl_easy_setopt) easy_setopt = find("curl_easy_setopt");
  decltype(&curl_easy_strerror) easy_strerror = find("curl_easy_strerror");
  decltype(&curl_slist_append) slist_append = find("curl_slist_append");
  decltype(&curl_slist_free_all) slist_free_all = find("curl_slist_free_all");
};

const Libcurl& libcurl() {
  static const Libcurl library;
  return library;
}

struct Endpoint {
  std::string address;  // without the login
  bool loopback = false;
  std::optional<std::string> user;
  std::string password;
};

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return std::string(trimmed(value != nullptr ? value : ""));
}

std::string decoded_if_encoded(std::string_view text) {
  const auto encoded = urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string(text);
}

bool is_loopback(const urls::url_view& url) {
  return (url.host_type() == urls::host_type::ipv4 &&
          url.host_ipv4_address().to_bytes()[0] == 127) ||
         (url.host_type() == urls::host_type::ipv6 && url.host_ipv6_address().is_loopback()) ||
         urls::grammar::ci_is_equal(url.host(), urls::string_view("localhost"));
}

// The login is cut out first, up to the last @, since a password that is not encoded may hold
// anything.
Result<Endpoint> read_url(std::string text) {
  if (!text.contains("://") || text.find("://") != text.find(':')) {
    text.insert(0, "http://");
  }
  Endpoint endpoint;
  const size_t start = text.find("://") + 3;
  if (const size_t at = text.rfind('@'); at != std::string::npos && at >= start) {
    const std::string login = text.substr(start, at - start);
    const size_t colon = login.find(':');
    endpoint.user = decoded_if_encoded(login.substr(0, colon));
    endpoint.password =
        colon == std::string::npos ? "" : decoded_if_encoded(login.substr(colon + 1));
    text.erase(start, at + 1 - start);
  }
  const auto url = urls::parse_uri(text);
  if (!url || url->encoded_host().empty() || url->has_query() ||
      (url->has_port() && url->port_number() == 0) ||
      (url->scheme_id() != urls::scheme::http && url->scheme_id() != urls::scheme::https)) {
    return fail(Errc::malformed, "the broker's URL must be like http://USER:PASSWORD@HOST:15672");
  }
  endpoint.loopback = is_loopback(*url);
  endpoint.address = text.substr(0, text.find('#'));
  for (const std::string_view ending : {"/", "/api"}) {
    if (endpoint.address.ends_with(ending) && endpoint.address.size() > start + ending.size()) {
      endpoint.address.resize(endpoint.address.size() - ending.size());
    }
  }
  return endpoint;
}

size_t receive(char* data, size_t /*one*/, size_t size, void* body) {
  static_cast<std::string*>(body)->append(data, size);
  return size;
}

struct Download {
  static size_t take(char* data, size_t /*one*/, size_t size, void* self) {
    Download& download = *static_cast<Download*>(self);
    const char* type = nullptr;
    libcurl().easy_getinfo(download.curl, CURLINFO_CONTENT_TYPE, &type);
    if (type == nullptr || type != download.type) {
      download.other.append(data, std::min(size, mib - std::min(mib, download.other.size())));
      return size;
    }
    download.has_begun = true;
    download.taken = download.sink({data, size});
    return download.taken ? size : 0;
  }

  CURL* curl;
  Bytes type;
  const Api::Sink& sink;
  Result<> taken;
  bool has_begun = false;
  std::string other;  // an answer of another type
};

int show_progress(void* progress, curl_off_t, curl_off_t, curl_off_t to_send, curl_off_t sent) {
  if (progress == nullptr) {
    return interrupted() ? 1 : 0;
  }
  static_cast<Progress*>(progress)->show(sent < to_send
                                             ? fmt::format("Sending, {}%", sent * 100 / to_send)
                                             : "Waiting for the broker");
  return 0;
}

}  // namespace

int exit_code(const Error& error) {
  switch (error.code) {
    case Errc::malformed:
      return 2;
    case unreachable:
      return 3;
    case Errc::access_refused:
      return 4;
    case Errc::not_found:
      return 5;
    default:
      return 1;
  }
}

std::string path_of(std::initializer_list<std::string_view> segments) {
  std::string path;
  for (const std::string_view segment : segments) {
    path += '/';
    path += urls::encode(segment, urls::unreserved_chars);
  }
  return path;
}

std::string query_of(const json::object& parameters) {
  std::string query;
  for (const auto& parameter : parameters) {
    const json::value& value = parameter.value();
    query += fmt::format("{}{}=", query.empty() ? '?' : '&', std::string_view(parameter.key()));
    for (const json::value& item : value.is_array() ? items(value) : std::span(&value, 1)) {
      query += query.ends_with('=') ? "" : ",";
      query += urls::encode(text_of(item), urls::unreserved_chars);
    }
  }
  return query;
}

Api::Api() : curl_(libcurl().easy_init(), libcurl().easy_cleanup) {
  ensure(curl_ != nullptr);
}

Result<Api> Api::open(const Options& options) {
  const std::string url =
      options.url.empty() ? environment("WAYBILL_URL") : std::string(trimmed(options.url));
  auto endpoint = read_url(url.empty() ? default_url : url);
  WAYBILL_TRY(endpoint);
  if (!libcurl().is_loaded()) {
    return fail(Errc::io, "this command needs libcurl.so.4, which cannot be loaded");
  }
  Api api;
  api.address_ = endpoint->address;
  CURL* curl = api.curl_.get();

  const std::string token = environment("WAYBILL_TOKEN");
  if (token != printable(token)) {
    return fail(Errc::malformed, "WAYBILL_TOKEN must be one line of text");
  }
  api.has_login_ = endpoint->user || !token.empty();
  if (endpoint->user && (token.empty() || !options.url.empty())) {
    libcurl().easy_setopt(curl, CURLOPT_USERNAME, endpoint->user->c_str());
    libcurl().easy_setopt(curl, CURLOPT_PASSWORD, endpoint->password.c_str());
  } else if (!token.empty()) {
    libcurl().easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    libcurl().easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token.c_str());
  }
  if (endpoint->loopback) {
    libcurl().easy_setopt(curl, CURLOPT_PROXY, "");
  }
  if (!options.ca.empty()) {
    libcurl().easy_setopt(curl, CURLOPT_CAINFO, options.ca.c_str());
    libcurl().easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  if (!options.cert.empty()) {
    libcurl().easy_setopt(curl, CURLOPT_SSLCERT, options.cert.c_str());
  }
  if (!options.key.empty()) {
    libcurl().easy_setopt(curl, CURLOPT_SSLKEY, options.key.c_str());
  }
  libcurl().easy_setopt(curl, CURLOPT_USERAGENT, fmt::format("waybill/{}", version()).c_str());
  libcurl().easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);  // a queue may be named ".."
  libcurl().easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, connect_timeout_s);
  libcurl().easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  libcurl().easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, silence_timeout_s);
  libcurl().easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, show_progress);
  return api;
}

Result<json::value> Api::call(const Request& request) {
  status_ = 0;
  // An unset variable in a script must not turn a path into that of something else.
  const std::string path = request.path.substr(0, request.path.find('?'));
  if (path.ends_with('/') || path.contains("//")) {
    return fail(Errc::malformed, "a name must not be empty");
  }
  std::string body;
  WAYBILL_TRY(transfer(request, receive, &body));
  json::parse_options lenient;
  lenient.max_depth = max_answer_depth;
  lenient.allow_invalid_utf8 = true;
  json::error_code error;
  json::value answer = json::parse(body, error, {}, lenient);
  if (status_ / 100 != 2) {
    return refusal(answer, path);
  }
  if (body.empty() ? request.method == "GET" : error.failed()) {
    return fail(unreachable, "{} does not answer with JSON; is it the broker's HTTP port?",
                address_);
  }
  return answer;
}

Result<> Api::download(const std::string& path, Bytes type, const Sink& sink) {
  Download download{curl_.get(), type, sink};
  libcurl().easy_setopt(curl_.get(), CURLOPT_BUFFERSIZE, download_buffer_size);
  const auto ended =
      transfer({.method = "GET", .path = path, .aside = true}, Download::take, &download);
  WAYBILL_TRY(download.taken);
  if (!ended && interrupted()) {
    return fail(Errc::io, "it was interrupted");
  }
  if (!ended && download.has_begun) {
    return fail(unreachable, "the download broke off, and the broker's log may say why ({})",
                ended.error().text);
  }
  WAYBILL_TRY(ended);
  json::error_code ignored;
  return status_ == 200 && download.has_begun ? Result<>()
                                              : refusal(json::parse(download.other, ignored), path);
}

Result<> Api::transfer(const Request& request, Receiver receiver, void* into) {
  CURL* curl = curl_.get();
  curl_slist* headers = libcurl().slist_append(nullptr, "Content-Type: application/json");
  if (!request.header.empty()) {
    headers = libcurl().slist_append(headers, request.header.c_str());
  }
  if (request.method == "PUT" || request.method == "POST") {
    libcurl().easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(request.body.size()));
    libcurl().easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
  } else {
    libcurl().easy_setopt(curl, CURLOPT_HTTPGET, 1L);
  }
  std::array<char, CURL_ERROR_SIZE> cause{};
  Progress progress;
  libcurl().easy_setopt(curl, CURLOPT_URL, (address_ + "/api" + request.path).c_str());
  libcurl().easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  libcurl().easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  libcurl().easy_setopt(curl, CURLOPT_WRITEFUNCTION, receiver);
  libcurl().easy_setopt(curl, CURLOPT_WRITEDATA, into);
  libcurl().easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
  libcurl().easy_setopt(curl, CURLOPT_XFERINFODATA, request.aside ? nullptr : &progress);
  libcurl().easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  const CURLcode code = libcurl().easy_perform(curl);
  // The handle outlives what it was lent.
  libcurl().easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
  libcurl().easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  libcurl().easy_setopt(curl, CURLOPT_HTTPHEADER, nullptr);
  libcurl().slist_free_all(headers);
  is_turned_away_ = code == CURLE_COULDNT_CONNECT;
  if (code != CURLE_OK) {
    const bool bad_file = code == CURLE_SSL_CACERT_BADFILE || code == CURLE_SSL_CERTPROBLEM;
    return fail(bad_file ? Errc::malformed : unreachable, "cannot reach the broker at {}: {}",
                address_, cause[0] != '\0' ? cause.data() : libcurl().easy_strerror(code));
  }
  libcurl().easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status_);
  return {};
}

std::unexpected<Error> Api::refusal(const json::value& answer, std::string path) const {
  std::string reason = text_of(field(answer, "reason"));
  const bool from_broker = !reason.empty();
  if (!from_broker) {
    reason = fmt::format("{} answered with status {}", address_, status_);
  }
  if (status_ == 401 && !has_login_) {
    return fail(Errc::access_refused,
                "a login is needed: set WAYBILL_URL to http://USER:PASSWORD@HOST:PORT, or set "
                "WAYBILL_TOKEN");
  }
  Errc code = Errc::precondition_failed;
  if (status_ == 401 || status_ == 403) {
    code = Errc::access_refused;
    if (const std::string tag = text_of(field(answer, "needed_tag")); !tag.empty()) {
      reason = fmt::format("this needs the tag '{}', which the user lacks", tag);
    }
  } else if (status_ == 404 && from_broker) {
    code = Errc::not_found;
    if (reason == "Not Found") {  // as RabbitMQ has it, which does not say what
      std::ranges::replace(path, '/', ' ');
      reason = "not found:" + decoded_if_encoded(path);
    }
  } else if (!from_broker && (status_ == 404 || (status_ >= 502 && status_ <= 504))) {
    code = unreachable;  // a proxy speaks in its place
  }
  return std::unexpected(Error{code, std::move(reason), text_of(field(answer, "field"))});
}

}  // namespace waybill::remote
