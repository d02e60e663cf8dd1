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
using boost::beast::iequals;
using Text = boost::beast::string_view;

std::unexpected<HttpRefusal> malformed(std::string_view why) {
  return std::unexpected(
      HttpRefusal{400, "bad_request", fmt::format("the request is not valid HTTP: {}", why)});
}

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

class BeastParser final : public HttpParser, private http::basic_parser<true> {
 public:
  explicit BeastParser(size_t max_head_size) : max_head_size_(max_head_size) {
    // Beast's limit is for each call, not for the head.
    header_limit(UINT32_MAX);
    body_limit(UINT64_MAX);
  }

  Used read_head(Bytes bytes) override {
    const size_t room = max_head_size_ - head_size_;
    const Used used = feed(bytes.substr(0, room));
    if (!used) {
      return used;
    }
    head_size_ += *used;
    if (!has_head()) {
      return bytes.size() < room ? used : too_long("the request's line and headers");
    }
    // Where a proxy might find another end of the body than we do, there is no safe reading.
    if (has_other_coding_ || (chunked() && is_version_10)) {
      return malformed("the only Transfer-Encoding is chunked, in HTTP/1.1");
    }
    keeps_alive = keep_alive();
    return read_target(*used);
  }

  Used read_body(Bytes bytes, std::string& body) override {
    constexpr Bytes shortest_end = "0\r\n\r\n";  // Beast must not be given a part of it
    body_ = &body;
    Bytes rest = bytes;
    while (!is_done() && !rest.empty()) {
      const bool between_chunks = chunked() && chunk_left_ == 0;
      if (between_chunks && rest.size() < shortest_end.size()) {
        break;
      }
      const Used used = feed(between_chunks ? rest.substr(0, max_head_size_) : rest);
      if (!used) {
        return used;
      }
      if (*used == 0) {
        return rest.size() < max_head_size_ ? Used(bytes.size() - rest.size())
                                            : too_long("a chunk's line and trailers");
      }
      rest.remove_prefix(*used);
    }
    return bytes.size() - rest.size();
  }

  bool has_head() const override { return is_header_done(); }
  bool has_body() const override { return is_done(); }

  std::optional<uint64_t> body_left() const override {
    if (is_done()) {
      return 0;
    }
    return chunked() ? std::nullopt : std::optional(content_length_remaining().value_or(0));
  }

 private:
  Used too_long(std::string_view what) const {
    return std::unexpected(HttpRefusal{431, "headers_too_large",
                                       fmt::format("{} are over {} bytes", what, max_head_size_)});
  }

  Used feed(Bytes bytes) {
    error_code error;
    const size_t used = put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
    if (error && error != http::error::need_more) {
      return malformed(error.message());
    }
    return used;
  }

  Used read_target(size_t used) {
    Bytes query = target_;
    const Bytes whole = take_until(query, '?');
    Bytes path = whole;
    for (const Bytes scheme : {"http://", "https://"}) {
      if (iequals(whole.substr(0, scheme.size()), scheme)) {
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

  void on_request_impl(http::verb /*verb*/, Text method, Text target, int version,
                       error_code& /*error*/) override {
    request.method = method;
    target_ = target;
    is_version_10 = version == 10;
  }

  void on_field_impl(http::field field, Text name, Text value, error_code& /*error*/) override {
    if (is_header_done()) {
      return;  // a trailer
    }
    request.headers.emplace_back(name, value);
    has_other_coding_ |= field == http::field::transfer_encoding && !iequals(value, "chunked");
    expects_continue |=
        field == http::field::expect && !is_version_10 && iequals(value, "100-continue");
  }

  size_t on_body_impl(Text piece, error_code& /*error*/) override {
    body_->append(piece.data(), piece.size());
    return piece.size();
  }

  void on_chunk_header_impl(uint64_t size, Text /*extensions*/, error_code& /*error*/) override {
    chunk_left_ = size;
  }

  size_t on_chunk_body_impl(uint64_t /*left*/, Text piece, error_code& error) override {
    chunk_left_ -= piece.size();
    return on_body_impl(piece, error);
  }

  void on_response_impl(int /*status*/, Text /*reason*/, int /*version*/,
                        error_code& /*error*/) override {}
  void on_header_impl(error_code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/,
                         error_code& /*error*/) override {}
  void on_finish_impl(error_code& /*error*/) override {}

  const size_t max_head_size_;
  size_t head_size_ = 0;
  std::string target_;
  std::string* body_ = nullptr;
  uint64_t chunk_left_ = 0;
  bool has_other_coding_ = false;
};

}  // namespace

std::unique_ptr<HttpParser> HttpParser::make(size_t max_head_size) {
  return std::make_unique<BeastParser>(max_head_size);
}

HttpResponse response_to(const HttpRefusal& refusal) {
  return {refusal.status,
          fmt::format(R"({{"error":"{}","reason":"{}"}})", refusal.error, refusal.reason)};
}

bool is_same_word(Bytes one, Bytes other) {
  return iequals(one, other);
}

std::string_view http_status_text(unsigned status) {
  return http::obsolete_reason(http::int_to_status(status));
}

}  // namespace waybill::net
