// One client's connection: its frames, its login, its heart-beats and its end. The engine's thread
// only.
#pragma once

#include "protocols/line/login_attempt.hpp"
#include "protocols/stomp/decoder.hpp"
#include "protocols/stomp/machine_names.hpp"
#include "protocols/stomp/server.hpp"
#include "protocols/stomp/transactions.hpp"

namespace waybill::stomp {

struct Server::Shared {
  engine::Engine& engine;
  const Settings settings;
  MachineNames machine_names{};
  // These hold the frame at hand, whichever connection it is of.
  Frame frame{};
  Decoder::Scratch decoded{};
  Sender::Scratch sent{};
};

class Connection final : public Wire {
 public:
  Connection(Server::Shared& server, net::Stream& stream);
  ~Connection() override;

  size_t receive(Bytes bytes) override;
  void stop() override;

 private:
  void expel(const Error& why) override { close_with(why); }
  void time_out(engine::Session& /*session*/, const Error& why) override { close_with(why); }
  bool is_listed() const override { return !has_left() && !has_disconnected_; }
  engine::ConnectionDetails details() const override;
  void announce(engine::Hindrance hindrance) override;
  void tick() override;

  Result<Step> take(Frame& frame);
  Result<Step> carry_out(Frame& frame);
  Result<Step> carry_out_rarely(const Frame& frame);
  Result<Step> connect(Frame& frame);
  Result<engine::VirtualHost*> open_host(Bytes name, const engine::Login& login) const;
  void beat();
  void end_sessions();
  void close_with(const Error& error, Bytes receipt = {});

  Server::Shared& server_;
  Decoder decoder_;
  std::optional<protocols::LoginAttempt> login_;
  Timer beat_timer_;
  uint8_t silent_ticks_ = 0;
  bool has_disconnected_ = false;
  Subscriptions subscriptions_;
  Transactions transactions_;
  Sender sender_;
  std::unique_ptr<Channel> sending_;  // from the first SEND outside a transaction
};

}  // namespace waybill::stomp
