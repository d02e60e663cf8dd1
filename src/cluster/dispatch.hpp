// Packs what is for remote queues into the outboxes of their homes. The engine's thread only.
#pragma once

#include "cluster/peer.hpp"

namespace waybill::cluster {

class Dispatch {
 public:
  Dispatch(engine::Context& context, Peers& peers) : context_(context), peers_(peers) {}

  // As in ClusterPort.
  engine::Homes forward(const engine::Publication& publication, const engine::Targets& queues,
                        const Event& cause, const Placing& placing);
  void withdraw(Bytes keys);

 private:
  Peer& keeper_of_journeys() const;
  Message with_origin(const Message& message, MessageId id);

  engine::Context& context_;
  Peers& peers_;
  Buffer annotations_;
  Buffer route_;
};

}  // namespace waybill::cluster
