#include "protocols/amqp/wire.hpp"

namespace waybill::amqp {

void Wire::announce(engine::Hindrance hindrance) {
  using engine::Hindrance;
  if (!negotiated_.hears_of_blocks) {
    return;
  }
  if (hindrance != Hindrance::none) {
    method(0, Method::connection_blocked)
        .short_string(hindrance == Hindrance::disk      ? "low on disk"
                      : hindrance == Hindrance::cluster ? "out of touch with the cluster"
                                                        : "consumers are behind");
  } else {
    method(0, Method::connection_unblocked);
  }
}

}  // namespace waybill::amqp
