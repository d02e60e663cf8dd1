// The half of the engine's port that carries its clients' requests to other engines, and brings
// their answers and deliveries back. The engine's thread only.
#pragma once

#include "cluster/conversation.hpp"

namespace waybill::cluster {

class Requests : public engine::ClusterPort {
 public:
  using Client = engine::Client;
  using Queue = engine::Queue;
  using Session = engine::Session;

  void await_arrival(Client& client, engine::Homes homes) override;
  engine::Hindrance hindrance(const Client& client) override;

  Result<> declare(const Client& client, const engine::ExchangeDeclaration& declaration) override;
  Result<> declare(const Client& client, const engine::QueueDeclaration& declaration,
                   bool reserved) override;
  Result<> take_name(const Client& client, Bytes name) override;
  Result<> delete_exchange(const Client& client, Bytes name, bool if_unused) override;
  Result<> change_binding(const Client& client, const engine::BindingDeclaration& declaration,
                          bool binds) override;
  Result<uint64_t> delete_queue(const Client& client, const Queue* queue, bool if_unused,
                                bool if_empty) override;
  Result<engine::Census> census(const Client& client, const Queue& queue) override;
  Result<uint64_t> purge(const Client& client, const Queue& queue) override;
  Result<> consume(engine::Consumer& consumer, const Queue& queue) override;
  Result<engine::Got> get(Session& session, const Queue& queue, bool acknowledges) override;
  Result<std::vector<engine::Published>> commit(Session& session,
                                                const engine::Transaction& transaction,
                                                Home via) override;
  Result<std::optional<engine::Published>> publish(Session& session,
                                                   const engine::Publication& publication,
                                                   Home via) override;
  Home publishing_via(const Client& client) const override;
  bool is_asking(const Client& client) const override;
  std::string request_token(const Client& client) override;
  void end_request(const Client& client) override;

  void cancel(const engine::Consumer& consumer) override;
  void settle(Session& session, storage::HoldId delivery, engine::Outcome outcome) override;
  void note_credit(const engine::Consumer& consumer) override;
  void note_name(const Client& client) override;
  void note_window(Session& session) override;
  void note_congestion(const Client& client) override;
  void secure(Client& client) override;
  void hold_back() override;

 protected:
  Requests(engine::Context& context, Peers& peers) : context_(context), board_{peers} {}

  void take_for_client(Home home, Type type, Reader& fields);
  // Lets a client that has just had deliveries send them.
  void end_burst();
  void resubscribe(Home home);
  void lose_stand_ins(Home home);
  void see_to_callers();

  engine::Context& context_;

 private:
  Caller& caller_of(const Client& client);
  Conversation& conversation_of(Session& session);
  Result<> tell_main(const Client& client, Request request,
                     const std::function<void(Writer&)>& write_fields);
  void take_for_session(Home home, Type type, Reader& fields);

  Switchboard board_;
  uint64_t bursting_ = 0;  // a client
  storage::Ticket gate_{};
};

}  // namespace waybill::cluster
