// One end of a link between two engines: frames in and out, and signs of life. The engine's thread
// only.
#pragma once

#include "cluster/frames.hpp"
#include "net/stream.hpp"

namespace waybill::cluster {

class Wire : public net::Protocol {
 public:
  size_t receive(Bytes bytes) override;

  net::Stream& stream() const { return stream_; }
  Frame frame(Type type) { return {stream_.output(), type}; }
  // Without a word. Nothing more is taken from it.
  void drop();

 protected:
  Wire(net::Stream& stream, Clock& clock);

  // Returns false to have the frame again after the stream is resumed.
  virtual bool take(Type type, Reader& fields) = 0;
  // All that had come has been taken.
  virtual void read_ended() {}

 private:
  void beat();

  net::Stream& stream_;
  Timer beat_timer_;
  uint64_t received_at_beat_ = 0;
  int silent_beats_ = 0;
  bool is_dropped_ = false;
};

}  // namespace waybill::cluster
