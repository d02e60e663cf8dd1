// One end of a relay. Once two are joined, each sends what the other receives, and reads no faster
// than the other can send. The loop's thread only.
#pragma once

#include "net/stream.hpp"

namespace waybill::membership {

class RelayEnd : public net::Protocol {
 public:
  explicit RelayEnd(net::Stream& stream) : stream_(stream) {}
  ~RelayEnd() override;

  // This end has the client, and the other its server.
  void join(RelayEnd& server);

  size_t receive(Bytes bytes) override;
  bool sent() override;
  bool input_ended() override;
  // A node that stops goes on relaying to the last, since the goodbye is the server's to say.
  void stop() override {}

  net::Stream& stream() const { return stream_; }
  // Or was.
  bool is_joined() const { return side_ != Side::none; }

 private:
  enum class Side : uint8_t { none, client, server };

  void lose_other();

  net::Stream& stream_;
  RelayEnd* other_ = nullptr;
  Side side_ = Side::none;
};

}  // namespace waybill::membership
