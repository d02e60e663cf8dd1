// How a request names where its answer goes, across protocols. Any thread.
#pragma once

#include "base/bytes.hpp"

namespace waybill::protocols {

// As RabbitMQ names it: the routing key that an answer takes on amq.topic.
inline constexpr Bytes reply_topic_header = "x-reply-to-topic";

}  // namespace waybill::protocols
