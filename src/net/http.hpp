// An HTTP/1.1 server over a Stream. The event loop's thread only.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "net/stream.hpp"

namespace waybill::net {

struct HttpRequest {
  // The first of that name, whatever its letter case.
  std::optional<std::string_view> header(std::string_view name) const;
  // A browser sends what it remembers of a login, and its certificate, for any site's page.
  bool is_from_foreign_page() const;
  // From this machine, and not by a name that some site may have pointed at it (DNS rebinding).
  bool is_local() const;

  std::string method;
  std::vector<std::string> path;  // its segments, each decoded: "/api/queues/%2F" has three
  std::map<std::string, std::string, std::less<>> query;  // decoded
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;  // once read_body() is done
  Address peer;
  bool secure = false;
};

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string content_type = "application/json";
  std::vector<std::pair<std::string, std::string>> headers;
};

// One request and its answer. It may outlive its connection, and its calls then do nothing.
class HttpCall {
 public:
  virtual ~HttpCall() = default;

  virtual HttpRequest& request() = 0;
  // Calls `done` when the body is there, at once or later. A larger one is answered with 413.
  // `grown` is called after each piece of it, and may answer the call.
  void read_body(size_t limit, std::function<void()> done) {
    read_body(limit, std::move(done), {});
  }
  virtual void read_body(size_t limit, std::function<void()> done, std::function<void()> grown) = 0;
  // Once, at any time after the handler was called, whether or not the body was read.
  virtual void respond(HttpResponse response) = 0;
  // Instead of that: sends the response, and leaves the connection to another protocol, which is
  // made at once.
  virtual void upgrade(const HttpResponse& response, const ProtocolFactory& successor) = 0;
  // Once it is answered, or its connection is gone. A client that has only ended its own side may
  // still be reading, so that does not count.
  virtual bool is_abandoned() const = 0;
};

struct HttpSettings {
  // For a request's head to arrive, and for a body or an answer to make no progress.
  Duration request_timeout = 30s;
  Duration idle_timeout = 75s;
  size_t max_head_size = 32 * kib;
};

// It gets each request as soon as its head is read, so that a stranger's body is never kept.
using HttpHandler = std::function<void(const std::shared_ptr<HttpCall>&)>;

// The settings must outlive the connections.
ProtocolFactory serve_http(Clock& clock, const HttpSettings& settings, HttpHandler handler);

}  // namespace waybill::net
