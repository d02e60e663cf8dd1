#include "protocols/amqp/incoming.hpp"

namespace waybill::amqp {

void Incoming::copy_body(Bytes part) {
  // Room follows what has really come, never what the header claims. Its steps are counted back
  // from the whole size, so that the last one moves little.
  constexpr size_t growth = 16;
  if (const size_t needed = body_.size() + part.size(); needed > body_.capacity()) {
    size_t room = body_size_;
    while (room / growth >= needed) {
      room /= growth;
    }
    body_.reserve(room - body_.size());
  }
  body_.append(part);
  assembling_ += part.size();
  message_.body = body_.view();
}

void Incoming::keep() {
  if (awaits_ == Awaits::method) {
    kept_ = {};
    return;
  }
  Buffer kept;
  char* to = kept.reserve(message_.exchange.size() + message_.routing_key.size() +
                          message_.properties.size());
  for (Bytes* view : {&message_.exchange, &message_.routing_key, &message_.properties}) {
    char* const start = std::exchange(to, put_bytes(to, *view));
    *view = Bytes(start, to);
  }
  kept_ = std::move(kept);
}

}  // namespace waybill::amqp
