// Unpacks the bodies that a client has compressed, so that every protocol, step and search sees
// them as they are. The engine's thread only.
#pragma once

#include "base/error.hpp"
#include "base/workers.hpp"
#include "net/stream.hpp"

namespace waybill::openwire {

class Inflater {
 public:
  Inflater(Workers& workers, net::Stream& stream) : workers_(workers), stream_(stream) {}

  // Gives nothing while a worker has a large body. The stream is then resumed, and the same call
  // gives the result, until clear().
  Result<std::optional<Bytes>> inflate(Bytes packed, size_t max_size);
  void clear() { result_.reset(); }

 private:
  Workers& workers_;
  net::Stream& stream_;
  std::shared_ptr<std::optional<Result<std::string>>> result_;
};

}  // namespace waybill::openwire
