// Calls the Bot API as one bot. Nothing that it reports holds the token. The engine's thread only.
#pragma once

#include "definitions/alerting.hpp"
#include "net/http_client.hpp"

namespace waybill::telegram {

struct Refusal {
  unsigned status = 0;  // zero if Telegram has not answered
  std::string words;
  Duration retry_after{};
};

using Outcome = std::expected<json::value, Refusal>;

struct Request {
  std::string method;
  json::object fields;
  std::string photo;  // a PNG file, if it has one
  Duration timeout = 30s;
};

class Client {
 public:
  using Done = std::function<void(Outcome)>;

  Client(net::Loop& loop, const definitions::TelegramBot& bot);

  // `done` is called once and later, and never after this is destroyed.
  void call(const Request& request, Done done);

 private:
  Outcome read(const net::HttpOutcome& outcome) const;

  const std::string token_;
  std::string prefix_;  // of each target
  std::unique_ptr<net::HttpClient> http_;
};

}  // namespace waybill::telegram
