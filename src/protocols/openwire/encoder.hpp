// Writes a connection's commands, tight or loose, and keeps track of the client's cache. One
// thread.
#pragma once

#include "base/buffer.hpp"
#include "protocols/openwire/decoder.hpp"

namespace waybill::openwire {

class Encoder {
 public:
  // Appends a whole frame.
  void encode(const Value& command, Buffer& out);

  Format format;

 private:
  template <bool Tight>
  class Pass;

  // An object's place follows from its hash, and it pushes out whatever was there.
  std::vector<std::unique_ptr<KeptObject>> cache_;
};

}  // namespace waybill::openwire
