// A client of the broker's HTTP API, which keeps one connection. Nothing that it reports holds the
// login. One thread.
#pragma once

#include <functional>
#include <memory>

#include "base/bytes.hpp"
#include "remote/commands.hpp"
#include "remote/values.hpp"

namespace waybill::remote {

// The code of an error that says that the broker did not answer.
inline constexpr Errc unreachable = Errc::forced;

// Percent-encodes and joins the parts of a path under /api.
std::string path_of(std::initializer_list<std::string_view> segments);

// Likewise a query, with its question mark. A list is written with commas.
std::string query_of(const json::object& parameters);

// No broker can be configured to take more.
inline constexpr size_t max_body_size = 512 * mib;

struct Request {
  std::string method;
  std::string path;  // with its query, if any
  std::string body;
  std::string header;  // one more, as "Name: value"
  // It changes nothing, and is one of a series: it shows no progress, and a caught signal ends it.
  bool aside = false;
};

class Api {
 public:
  // Connects at the first call.
  static Result<Api> open(const Options& options);

  // The answer's JSON, which is null if it has no body. Any status but 2xx is an error.
  Result<json::value> call(const Request& request);
  Result<json::value> get(const std::string& path) { return call({"GET", path}); }
  Result<json::value> post(const std::string& path, const json::value& body) {
    return call({"POST", path, compact_json(body)});
  }

  // Gives the answer's body to `sink` as it comes. It succeeds only if that is whole, and of this
  // type. A caught signal ends it.
  using Sink = std::function<Result<>(Bytes)>;
  Result<> download(const std::string& path, Bytes type, const Sink& sink);

  const std::string& address() const { return address_; }
  // Of the last call.
  long status() const { return status_; }
  // Nothing listened at the address.
  bool is_turned_away() const { return is_turned_away_; }

 private:
  using Receiver = size_t (*)(char* data, size_t one, size_t size, void* into);

  Api();

  Result<> transfer(const Request& request, Receiver receiver, void* into);
  std::unexpected<Error> refusal(const json::value& answer, std::string path) const;

  std::unique_ptr<void, void (*)(void*)> curl_;
  std::string address_;
  bool has_login_ = false;
  long status_ = 0;
  bool is_turned_away_ = false;
};

}  // namespace waybill::remote
