// One client's connection: its opening, its idle timeouts and its end. The engine's thread only.
#pragma once

#include "protocols/amqp1/greeting.hpp"
#include "protocols/amqp1/sessions.hpp"

namespace waybill::amqp1 {

class Connection final : public Wire {
 public:
  Connection(Server& server, net::Stream& stream);
  ~Connection() override;

  size_t receive(Bytes bytes) override;
  void stop() override;

 private:
  void resume() override;
  void synced() override;
  void expel(const Error& why) override { close_with(why); }
  void time_out(engine::Session& /*session*/, const Error& why) override { close_with(why); }
  bool is_listed() const override { return is_open_ && !has_left(); }
  engine::ConnectionDetails details() const override;
  Duration heartbeat() const override { return server_.settings.idle_timeout; }
  void tick() override;

  size_t take_greeting(Bytes bytes);
  size_t take_frames(Bytes bytes);
  Result<Step> take(const Frame& frame);
  Result<Step> take_open(const Frame& frame);
  Result<> enter(const Frame& open);
  void send_open(bool has_failed);
  void close_with(const Error& error);
  void close(const Condition* why);
  void check_idleness();

  std::unique_ptr<Greeting> greeting_;  // until the client's open
  Sessions sessions_{*this};
  bool is_open_ = false;
  std::string mechanism_;
  std::string client_properties_;
  Duration client_idle_timeout_{};
  Duration silence_{};
};

}  // namespace waybill::amqp1
