// One client's connection: its frames, its login, its keep-alives and its end. The engine's thread
// only.
#pragma once

#include "protocols/line/login_attempt.hpp"
#include "protocols/openwire/server.hpp"
#include "protocols/openwire/sessions.hpp"
#include "protocols/openwire/terms.hpp"

namespace waybill::openwire {

class Connection;

struct Server::Shared {
  Shared(engine::Engine& served, const Settings& chosen)
      : engine(served), settings(chosen), advisories(served) {}

  engine::Engine& engine;
  const Settings settings;
  Advisories advisories;
  TextMap<Connection*> by_id;  // the user's name and the client's id of the connection
  // These hold the command at hand, whichever connection it is of. A send may deliver at once.
  Decoder::Scratch decoded;
  Mapper inbound;
  Mapper outbound;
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
  bool is_listed() const override { return !has_left() && !has_said_goodbye_; }
  engine::ConnectionDetails details() const override;
  Duration heartbeat() const override { return terms_ ? terms_->silence : 0s; }
  void tick() override;

  size_t max_frame_size() const;
  // An error ends the connection. A command that fails is only answered.
  Result<Step> take_frame(Bytes frame);
  Result<Step> take(const Value& command);
  Result<> negotiate(const Value& offer);
  Result<Step> connect(const Value& info);
  Result<Step> log_in(const Value& info);
  Result<Step> claim_ids(const Value& info);
  void keep_alive();
  void await_parting();
  void end();
  void close_with(const Error& error);

  Server::Shared& server_;
  Decoder decoder_;
  std::optional<Terms> terms_;
  std::optional<protocols::LoginAttempt> login_;
  std::string id_;  // its key in `by_id`
  bool is_by_certificate_ = false;
  bool has_said_goodbye_ = false;
  bool is_stopping_ = false;
  Timer keep_alive_timer_;
  Duration silent_for_{};
  std::optional<Sessions> sessions_;  // while it is connected
};

}  // namespace waybill::openwire
