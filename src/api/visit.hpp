// A client of the engine that lasts for one API call, or until its receipt is settled. So the API's
// messages meet the same rights and flow control as any protocol's. The engine's thread only.
#pragma once

#include "api/call.hpp"
#include "engine/session.hpp"

namespace waybill::api {

class Visit final : public engine::Client::Connection, public engine::Session::Outlet {
 public:
  // Returns whether it is done with the call. Until then it is run again whenever the engine says
  // so.
  using Step = std::function<Result<bool>(Visit&)>;
  using Receiver = std::function<void(const engine::Delivery&, uint64_t remaining)>;

  static void start(const CallRef& call, Step step);
  Visit(const CallRef& call, Step step);

  engine::Client& client() { return client_; }
  engine::Session& session() { return session_; }
  const std::string& receipt() const { return receipt_; }

  // It stays after its call, for this long.
  void keep_for(Duration time);
  // Destroys it, which gives back what is not acknowledged.
  void end();

  Receiver on_message;

 private:
  void run();

  void resume() override { timer_.start_within(1ms); }
  void synced() override {}
  void burst_ended() override {}
  void expel(const Error& why) override;
  void deliver(const engine::Consumer& /*consumer*/,
               const engine::Delivery& /*delivery*/) override {}
  void deliver_got(const engine::Delivery& delivery, uint64_t remaining) override {
    on_message(delivery, remaining);
  }
  void return_unroutable(const Message& /*message*/) override {}
  void cancelled(const engine::Consumer& /*consumer*/) override {}

  Server& server_;
  CallRef call_;  // until it is answered
  Step step_;
  const std::string receipt_;
  Timer timer_;
  Timer deadline_;
  bool kept_ = false;
  engine::Client client_;
  engine::Session session_;
};

}  // namespace waybill::api
