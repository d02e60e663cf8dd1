// Packs a link's frames into its stream. At a hub, much at a time is packed by the wire worker, and
// what follows waits behind it. The engine's thread only.
#pragma once

#include "base/workers.hpp"
#include "link/channel.hpp"
#include "net/stream.hpp"

namespace waybill::link {

class Outlet {
 public:
  // Without workers, all is packed at once.
  Outlet(net::Stream& stream, int window_log, Workers* workers)
      : stream_(stream), workers_(workers), packer_(std::make_shared<Packer>(window_log)) {}

  // As Packer::pack().
  void write(Bytes frames, bool remembers);
  size_t unsent() const { return stream_.unsent() + on_worker_ + waiting_.size(); }
  // Closes the stream, once that has all that was written.
  void close();

 private:
  void pack_waiting();

  net::Stream& stream_;
  Workers* const workers_;
  const std::shared_ptr<Packer> packer_;
  Buffer waiting_;
  size_t on_worker_ = 0;  // bytes
  bool remembers_ = false;
  bool is_closing_ = false;
  const std::shared_ptr<bool> life_ = std::make_shared<bool>();
};

}  // namespace waybill::link
