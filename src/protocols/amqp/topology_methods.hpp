// The methods of one channel that declare, bind and delete. The engine's thread only.
#pragma once

#include "engine/virtual_host.hpp"
#include "protocols/amqp/decoder.hpp"
#include "protocols/amqp/wire.hpp"

namespace waybill::amqp {

using engine::reply_queue;

class TopologyMethods {
 public:
  TopologyMethods(Wire& wire, uint16_t channel)
      : wire_(wire), client_(wire.client()), host_(client_.host()), channel_(channel) {}

  Result<> take(Method method, MethodFields& fields);

  // To take messages from. An empty name means the queue that this channel declared last.
  Result<engine::Queue*> find_queue(Bytes name) const;

 private:
  Result<> declare_exchange(MethodFields& fields);
  Result<> delete_exchange(MethodFields& fields);
  Result<> declare_queue(MethodFields& fields);
  Result<> purge_queue(MethodFields& fields);
  Result<> delete_queue(MethodFields& fields);
  Result<> change_binding(Method method, MethodFields& fields);
  Result<std::string> queue_name(Bytes given) const;
  // A reply about a stored definition waits until that is on disk.
  MethodWriter reply(Method method, bool stored);

  Wire& wire_;
  engine::Client& client_;
  engine::VirtualHost& host_;
  std::string last_queue_;
  const uint16_t channel_;
};

}  // namespace waybill::amqp
