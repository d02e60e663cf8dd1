// The calls that a system makes below /bus/, but for files. The engine's thread only.
#pragma once

#include "bus/counter.hpp"

namespace waybill::bus {

// Every error code, built in or added, with its texts.
json::array catalogue_json(engine::Engine& engine);

// Its connections must go before it does.
class Calls {
 public:
  explicit Calls(Bus& bus) : bus_(bus), counters_(bus) {}

  static bool is_for_the_bus(const net::HttpRequest& request) {
    return !request.path.empty() && request.path.front() == "bus";
  }
  void handle(const HttpCallRef& http);
  // Returns whether it has given the engine work.
  bool end_turn() { return counters_.end_turn(); }

 private:
  Result<> dispatch(const HttpCallRef& http, const engine::Login& login);
  Result<> send(const HttpCallRef& http, const engine::Login& login);
  void read_batch(const HttpCallRef& http, const engine::Login& login);
  Result<> take(const HttpCallRef& http, const engine::Login& login);
  // Null, and the call is answered, if its login has lost its system while the body came.
  Counter* counter_for(const HttpCallRef& http, const engine::Login& login);

  Bus& bus_;
  Counters counters_;
};

}  // namespace waybill::bus
