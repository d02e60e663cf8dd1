// Takes news to one chat, mailbox or URL. The engine's thread only.
#pragma once

#include "alerting/news.hpp"
#include "bus/bus.hpp"
#include "definitions/alerting.hpp"

namespace waybill::alerting {

class Carrier {
 public:
  struct Failure {
    std::string words;  // with no secret
    Duration retry_after{};
  };
  using Done = std::function<void(std::optional<Failure>)>;

  // Each takes its part of a receiver's definition.
  static std::unique_ptr<Carrier> to_chat(bus::Bus& bus, const definitions::TelegramBot& bot,
                                          int64_t chat);
  static Result<std::unique_ptr<Carrier>> to_mailbox(bus::Bus& bus, const json::object& mail,
                                                     Bytes address);
  static std::unique_ptr<Carrier> to_url(bus::Bus& bus, const json::object& webhook);

  virtual ~Carrier() = default;

  // `done` is called once and later, and never after this is destroyed.
  virtual void carry(const News& news, Done done) = 0;
};

}  // namespace waybill::alerting
