#include "net/http_parser.hpp"

#include <algorithm>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/url/pct_string_view.hpp>
#include <fmt/core.h>

namespace waybill::net {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

constexpr size_t usual_header_count = 16;

// Takes what comes before the separator off the text, and the separator too.
Bytes take_until(Bytes& text, char separator) {
  const Bytes taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

// Only escapes are checked: scripts leave much in a target that a URL's grammar forbids.
bool decode(Bytes text, bool plus_is_space, std::string& decoded) {
  const auto checked = boost::urls::make_pct_string_view(text);
  if (checked) {
    decoded = checked->decode(boost::urls::encoding_opts(plus_is_space));
  }
  return checked.has_value();
}

bool read_path(Bytes path, HttpRequest& request) {
  request.path.reserve(4);
  take_until(path, '/');
  while (!path.empty()) {
    if (!decode(take_until(path, '/'), false, request.path.emplace_back())) {
      return false;
    }
  }
  return true;
}

bool read_query(Bytes query, HttpRequest& request) {
  while (!query.empty()) {
    Bytes pair = take_until(query, '&');
    std::string name;
    std::string value;
    if (!decode(take_until(pair, '='), true, name) || !decode(pair, true, value)) {
      return false;
    }
    if (!name.empty()) {
      request.query.emplace(std::move(name), std::move(value));
    }
  }
  return true;
}

// Beast's parser is good for one message. This one tells its owner what it finds.
template <bool is_request, typename Owner>
class BeastParser final : public http::basic_parser<is_request> {
 public:
  explicit BeastParser(Owner& owner) : owner_(owner) {
    // Beast's limit is for each call, not for the head.
    this->header_limit(UINT32_MAX);
    this->body_limit(UINT64_MAX);
  }

  size_t head_size = 0;
  uint64_t chunk_left = 0;
  Bytes piece;
  bool has_other_coding = false;

 private:
  void on_request_impl(http::verb /*verb*/, Text method, Text target, int version,
                       error_code& /*error*/) override {
    if constexpr (is_request) {
      owner_.take_line(method, target);
      owner_.is_version_10 = version == 10;
    }
  }

  void on_response_impl(int status, Text /*reason*/, int version, error_code& /*error*/) override {
    if constexpr (!is_request) {
      owner_.status = status;
      owner_.has_line = true;
      owner_.is_version_10 = version == 10;
    }
  }

  void on_field_impl(http::field field, Text name, Text value, error_code& /*error*/) override {
    if (this->is_header_done()) {
      return;  // a trailer
    }
    has_other_coding |= field == http::field::transfer_encoding && !is_same_word(value, "chunked");
    owner_.take_field(field, name, value);
  }

  size_t on_body_impl(Text found, error_code& /*error*/) override {
    piece = found;
    return found.size();
  }

  void on_chunk_header_impl(uint64_t size, Text /*extensions*/, error_code& /*error*/) override {
    chunk_left = size;
  }

  size_t on_chunk_body_impl(uint64_t /*left*/, Text found, error_code& error) override {
    chunk_left -= found.size();
    return on_body_impl(found, error);
  }

  void on_header_impl(error_code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/,
                         error_code& /*error*/) override {}
  void on_finish_impl(error_code& /*error*/) override {}

  Owner& owner_;
};

// What requests and answers have in common.
template <typename Kind, typename Self>
class Reader : public Kind {
 public:
  using Used = HttpParser::Used;

  Used read_body(Bytes bytes, Bytes& piece) override {
    constexpr Bytes shortest_end = "0\r\n\r\n";  // Beast must not be given a part of it
    Bytes rest = bytes;
    beast->piece = {};
    while (!has_body() && !rest.empty() && beast->piece.empty()) {
      const bool between_chunks = beast->chunked() && beast->chunk_left == 0;
      if (between_chunks && rest.size() < shortest_end.size()) {
        break;
      }
      const Used used = feed(between_chunks ? rest.substr(0, max_head_size_) : rest);
      if (!used) {
        return used;
      }
      if (*used == 0 && rest.size() >= max_head_size_) {
        return too_long("a chunk's line and trailers");
      }
      if (*used == 0) {
        break;
      }
      rest.remove_prefix(*used);
    }
    piece = beast->piece;
    return bytes.size() - rest.size();
  }

  bool has_head() const final { return beast->is_header_done(); }
  bool has_body() const final { return beast->is_done(); }

  std::optional<uint64_t> body_left() const final {
    if (has_body()) {
      return 0;
    }
    const auto left = has_head() ? beast->content_length_remaining() : boost::none;
    return left ? std::optional(*left) : std::nullopt;
  }

 protected:
  static constexpr bool is_request = std::is_same_v<Kind, RequestParser>;
  static constexpr Bytes noun = is_request ? "request" : "answer";

  static std::unexpected<HttpRefusal> malformed(Bytes why) {
    return std::unexpected(
        HttpRefusal{400, "bad_request", fmt::format("the {} is not valid HTTP: {}", noun, why)});
  }

  Used feed_head(Bytes bytes) {
    const size_t room = max_head_size_ - std::min(beast->head_size, max_head_size_);
    const Used used = feed(bytes.substr(0, room));
    if (!used) {
      return used;
    }
    beast->head_size += *used;
    if (!has_head()) {
      return bytes.size() < room ? used : too_long(fmt::format("the {}'s line and headers", noun));
    }
    // Where a proxy might find another end of the body than we do, there is no safe reading.
    if (beast->has_other_coding || (beast->chunked() && this->is_version_10)) {
      return malformed("the only Transfer-Encoding is chunked, in HTTP/1.1");
    }
    this->keeps_alive = beast->keep_alive();
    return used;
  }

  std::optional<BeastParser<is_request, Self>> beast;

 private:
  friend Self;

  explicit Reader(size_t max_head_size) : max_head_size_(max_head_size) {}

  Used too_long(Bytes what) const {
    return std::unexpected(HttpRefusal{431, "headers_too_large",
                                       fmt::format("{} are over {} bytes", what, max_head_size_)});
  }

  Used feed(Bytes bytes) {
    error_code error;
    const size_t used = beast->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
    if (error && error != http::error::need_more) {
      return malformed(error.message());
    }
    return used;
  }

  const size_t max_head_size_;
};

class RequestReader final : public Reader<RequestParser, RequestReader> {
 public:
  explicit RequestReader(size_t max_head_size) : Reader(max_head_size) {}

  void start() override {
    beast.emplace(*this);
    request = {};
    request.headers.reserve(usual_header_count);
    is_version_10 = keeps_alive = expects_continue = false;
  }

  Used read_head(Bytes bytes) override {
    const Used used = feed_head(bytes);
    if (!used || !has_head()) {
      return used;
    }
    request.declared_size = body_left();
    return read_target(*used);
  }

  void take_line(Bytes method, Bytes target) {
    request.method = method;
    target_ = target;
  }

  void take_field(http::field field, Bytes name, Bytes value) {
    request.headers.emplace_back(name, value);
    expects_continue |=
        field == http::field::expect && !is_version_10 && is_same_word(value, "100-continue");
  }

 private:
  Used read_target(size_t used) {
    const std::string target = std::move(target_);  // a long one is not kept
    Bytes query = target;
    const Bytes whole = take_until(query, '?');
    Bytes path = whole;
    for (const Bytes scheme : {"http://", "https://"}) {
      if (is_same_word(whole.substr(0, scheme.size()), scheme)) {
        const size_t start = whole.find('/', scheme.size());
        path = start == Bytes::npos ? "/" : whole.substr(start);
      }
    }
    if (!path.starts_with('/')) {
      return malformed("the path must start with /");
    }
    if (!read_path(path, request) || !read_query(query, request)) {
      return malformed("a % in the URL must be followed by two hexadecimal digits, as in %25");
    }
    return used;
  }

  std::string target_;
};

class AnswerReader final : public Reader<AnswerParser, AnswerReader> {
 public:
  explicit AnswerReader(size_t max_head_size) : Reader(max_head_size) {}

  void start() override {
    beast.emplace(*this);
    headers.clear();
    headers.reserve(usual_header_count / 2);
    has_line = false;
  }

  void expect_no_body() override { beast->skip(true); }

  Used read_head(Bytes bytes) override {
    const Used line = has_line ? 0 : read_line_without_reason(bytes);
    if (!line || (!has_line && bytes.size() < bare_line.size())) {
      return line;
    }
    const Used used = feed_head(bytes.substr(*line));
    ends_with_connection = used && has_head() && beast->need_eof();
    return used ? *line + *used : used;
  }

  void take_field(http::field /*field*/, Bytes name, Bytes value) {
    headers.emplace_back(name, value);
  }

  bool has_line = false;

 private:
  static constexpr Bytes bare_line = "HTTP/1.1 200\r\n";

  // Small servers leave out the space after the status, which Beast insists on.
  Used read_line_without_reason(Bytes bytes) {
    constexpr Bytes name = "HTTP/";
    if (!name.starts_with(bytes.substr(0, name.size()))) {
      return malformed("it does not start with HTTP/");
    }
    const Bytes line = bytes.substr(0, bare_line.size());
    if (line.size() < bare_line.size() || !line.ends_with("\r\n")) {
      return 0;
    }
    const Used used = feed_head(fmt::format("{} \r\n", line.substr(0, line.size() - 2)));
    if (used && !has_line) {
      return malformed("it has no status");
    }
    return used ? line.size() : used;
  }
};

}  // namespace

std::unique_ptr<RequestParser> RequestParser::make(size_t max_head_size) {
  return std::make_unique<RequestReader>(max_head_size);
}

std::unique_ptr<AnswerParser> AnswerParser::make(size_t max_head_size) {
  return std::make_unique<AnswerReader>(max_head_size);
}

HttpResponse response_to(const HttpRefusal& refusal) {
  return {refusal.status,
          fmt::format(R"({{"error":"{}","reason":"{}"}})", refusal.error, refusal.reason)};
}

// Beast's iequals, in Boost 1.81, reads a byte past the end of words that differ in case.
bool is_same_word(Bytes one, Bytes other) {
  const auto lower = [](char code) { return code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code; };
  return std::ranges::equal(one, other, {}, lower, lower);
}

std::string_view http_status_text(unsigned status) {
  return http::obsolete_reason(http::int_to_status(status));
}

}  // namespace waybill::net
