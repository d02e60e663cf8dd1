#include "protocols/amqp/incoming.hpp"

namespace waybill::amqp {

void Incoming::copy_body(Bytes part) {
  // Room follows what has really come, never what the header claims.
  constexpr size_t growth = 8;
  if (body_.capacity() - body_.size() < part.size()) {
    body_.reserve(std::min(missing(), growth * (body_.size() + part.size())));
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
