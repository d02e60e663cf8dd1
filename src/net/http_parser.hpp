// Reads HTTP requests and answers, piece by piece. It keeps Beast, which is slow to compile, in one
// file. For this folder only. One thread.
#pragma once

#include <expected>

#include "net/http.hpp"

namespace waybill::net {

// The reason quotes nothing that a peer sent, and needs no escaping in JSON.
struct HttpRefusal {
  unsigned status;
  std::string_view error;
  std::string reason;
};

HttpResponse response_to(const HttpRefusal& refusal);

class HttpParser {
 public:
  using Used = std::expected<size_t, HttpRefusal>;

  virtual ~HttpParser() = default;

  // Before each message.
  virtual void start() = 0;
  // Each returns how many bytes it used. The rest must come again.
  virtual Used read_head(Bytes bytes) = 0;
  // It stops after one piece of the body, which lies in `bytes`. There may be none.
  virtual Used read_body(Bytes bytes, Bytes& piece) = 0;

  virtual bool has_head() const = 0;
  virtual bool has_body() const = 0;
  // Nothing unless the head gave a length.
  virtual std::optional<uint64_t> body_left() const = 0;

  // These, and the fields of the two kinds below, are whole once it has the head.
  bool is_version_10 = false;
  bool keeps_alive = false;
};

class RequestParser : public HttpParser {
 public:
  static std::unique_ptr<RequestParser> make(size_t max_head_size);

  HttpRequest request;
  bool expects_continue = false;
};

class AnswerParser : public HttpParser {
 public:
  static std::unique_ptr<AnswerParser> make(size_t max_head_size);

  // Right after start(), for the answer to a HEAD.
  virtual void expect_no_body() = 0;

  unsigned status = 0;
  HttpHeaders headers;
  bool ends_with_connection = false;
};

std::string_view http_status_text(unsigned status);

}  // namespace waybill::net
