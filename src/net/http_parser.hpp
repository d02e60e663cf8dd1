// Reads one HTTP request, piece by piece. It keeps Beast, which is slow to compile, in one file.
// For this folder only.
#pragma once

#include <expected>

#include "net/http.hpp"

namespace waybill::net {

// The reason quotes nothing that a client sent, and needs no escaping in JSON.
struct HttpRefusal {
  unsigned status;
  std::string_view error;
  std::string reason;
};

HttpResponse response_to(const HttpRefusal& refusal);

class HttpParser {
 public:
  using Used = std::expected<size_t, HttpRefusal>;

  static std::unique_ptr<HttpParser> make(size_t max_head_size);
  virtual ~HttpParser() = default;

  // Each returns how many bytes it used. The rest must come again.
  virtual Used read_head(Bytes bytes) = 0;
  virtual Used read_body(Bytes bytes, std::string& body) = 0;

  virtual bool has_head() const = 0;
  virtual bool has_body() const = 0;
  // Nothing if the body comes in chunks.
  virtual std::optional<uint64_t> body_left() const = 0;

  // These are whole once it has the head.
  HttpRequest request;
  bool is_version_10 = false;
  bool keeps_alive = false;
  bool expects_continue = false;
};

std::string_view http_status_text(unsigned status);
// Whatever their letter case.
bool is_same_word(Bytes one, Bytes other);

}  // namespace waybill::net
