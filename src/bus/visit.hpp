// A client of the engine that lasts for one HTTP call, or until its receipt is settled. So messages
// over HTTP meet the same rights and flow control as any protocol's. The engine's thread only.
#pragma once

#include "bus/desk.hpp"
#include "engine/session.hpp"
#include "net/http.hpp"

namespace waybill::bus {

class Visit final : public engine::Client::Connection, public engine::Session::Outlet {
 public:
  using Receiver = std::function<void(const engine::Delivery&, uint64_t remaining)>;

  struct Errand {
    std::shared_ptr<net::HttpCall> http;
    // Returns whether it is done with the call. Until then it is run again whenever the engine says
    // so.
    std::function<Result<bool>(Visit&)> step;
    // Answers the call if a step fails, or the visit is ended first.
    std::function<void(const Error&)> refuse;
  };

  static void start(Desk& desk, engine::VirtualHost& host, engine::Login login, Errand errand);
  Visit(Desk& desk, engine::VirtualHost& host, engine::Login login, Errand errand);

  engine::Client& client() { return client_; }
  engine::Session& session() { return session_; }
  const std::string& receipt() const { return receipt_; }

  // It arrives now. Nothing while it must wait, and the step is then run again.
  Result<std::optional<engine::Session::Published>> try_publish(Message message);

  // It stays after its call, for this long.
  void keep_for(Duration time);
  // Destroys it, which gives back what is not acknowledged.
  void end();

  Receiver on_message;

 private:
  void run();

  void resume() override { timer_.start_within(1ms); }
  void synced() override { resume(); }
  bool repeats_publishes() const override { return true; }
  void burst_ended() override {}
  void expel(const Error& why) override;
  void deliver(const engine::Consumer& /*consumer*/,
               const engine::Delivery& /*delivery*/) override {}
  void deliver_got(const engine::Delivery& delivery, uint64_t remaining) override {
    on_message(delivery, remaining);
  }
  void return_unroutable(const Message& /*message*/) override {}
  void cancelled(const engine::Consumer& /*consumer*/) override {}

  Desk& desk_;
  Errand errand_;  // until its call is answered
  const std::string receipt_;
  Timer timer_;
  Timer deadline_;
  bool kept_ = false;
  std::optional<engine::Published> forwarded_;  // until it has reached its queues
  engine::Client client_;
  engine::Session session_;
};

}  // namespace waybill::bus
