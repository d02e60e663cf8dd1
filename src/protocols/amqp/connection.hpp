// One client's connection: its frames, its channels, its heartbeats and its end. The engine's
// thread only.
#pragma once

#include "protocols/amqp/channel.hpp"
#include "protocols/amqp/server.hpp"

namespace waybill::amqp {

class Connection final : public Wire {
 public:
  Connection(Server& server, net::Stream& stream);
  ~Connection() override;

  size_t receive(Bytes bytes) override;
  void stop() override;

 private:
  enum class State : uint8_t {
    greeting,
    handshake,
    open,
    closing,  // we have sent connection.close
  };

  void synced() override;
  void expel(const Error& why) override { close_with(why, Method::none); }
  bool is_listed() const override { return state_ == State::open && !has_left(); }
  engine::ConnectionDetails details() const override;

  size_t take_greeting(Bytes bytes);
  size_t take_frames(Bytes bytes);
  Result<Step> take(const Frame& frame);
  Result<Step> take_rarely(const Frame& frame);
  Result<Step> take_handshake(const Frame& frame);
  Result<> take_connection_method(const Frame& frame);
  Result<Step> take_channel_frame(const Frame& frame);
  Result<> open_channel(const Frame& frame);
  void time_out(engine::Session& session, const Error& why) override;
  void close_channel(uint16_t number, const Error& why);
  void drop_channel(uint16_t number);
  void drop_channels();
  void refuse(const Frame& frame, const Error& error);
  void send_late_close();
  void close_with(const Error& error, Method cause);
  void catch_up();
  void tick() override;
  void check_heartbeats();

  Server& server_;
  State state_ = State::greeting;
  size_t frame_max_ = 0;
  std::unique_ptr<Handshake> handshake_;
  // A channel that we have closed is null until the client answers.
  boost::unordered_flat_map<uint16_t, std::unique_ptr<Channel>> channels_;
  List<Channel> busy_channels_;
  Channel* current_ = nullptr;  // the last that got a frame in this read
  uint16_t current_number_ = 0;

  struct LateClose {
    LateClose(Connection& connection, uint16_t number, Error why);

    uint16_t channel;
    Error error;
    Timer timer;
  };
  std::unique_ptr<LateClose> late_close_;

  uint8_t silent_ticks_ = 0;
};

}  // namespace waybill::amqp
