// One namespace of exchanges, queues and bindings, with RabbitMQ's rules for changing it. A
// `client` is who asks; null stands for the broker itself. The engine's thread only.
#pragma once

#include "engine/exchange.hpp"
#include "engine/queue.hpp"

namespace waybill::engine {

struct BindingDeclaration {
  Bytes source;
  Destination::Kind kind;
  Bytes destination;
  Bytes key;
  Table arguments;
};

class VirtualHost {
 public:
  VirtualHost(Context& context, Bytes name);
  ~VirtualHost();

  const std::string& name() const { return name_; }
  std::string describe(Destination::Kind kind, Bytes name) const;

  Exchange* find_exchange(Bytes name) const { return find_in(exchanges_, name); }
  Queue* find_queue(Bytes name) const { return find_in(queues_, name); }
  Result<Exchange*> exchange(Bytes name) const;
  Result<Queue*> queue(Bytes name, const Client* client) const;
  const TextMap<std::unique_ptr<Queue>>& queues() const { return queues_; }

  Result<Exchange*> declare_exchange(const ExchangeDeclaration& declaration);
  // It is no error if there is none.
  Result<> delete_exchange(Bytes name, bool if_unused);

  // The name must be given; `reserved` lets it start with "amq.".
  Result<Queue*> declare_queue(const QueueDeclaration& declaration, Client* client, bool reserved);
  // Returns how many messages it had.
  Result<uint64_t> delete_queue(Bytes name, const Client* client, bool if_unused, bool if_empty);
  void remove(Queue& queue, Bytes user);
  // A deleted queue has sent its last dead letter.
  void forget(Queue& queue) { closed_queues_.erase(queue.id()); }

  // These return whether the binding is a stored one.
  Result<bool> bind(const BindingDeclaration& declaration, const Client* client);
  Result<bool> unbind(const BindingDeclaration& declaration, const Client* client);

  // Adds each queue that the message goes to, once. Returns whether its routing key alone decided.
  bool route(Exchange& exchange, const Publication& publication, Targets& targets);

  // For definitions that the catalog has already.
  Exchange& add_exchange(const ExchangeDeclaration& declaration);
  Queue& add_queue(uint64_t id, const QueueDeclaration& declaration, Client* owner);
  Destination* find(Destination::Kind kind, Bytes name) const;

 private:
  Result<> check_name(Destination::Kind kind, Bytes name, bool reserved) const;
  Result<> check_bindable(const BindingDeclaration& declaration, const Client* client) const;
  void remove_bindings_to(Destination& destination, std::vector<std::string>& emptied);
  void remove_binding(Binding& binding, std::vector<std::string>& emptied);
  void remove_exchanges(std::vector<std::string> names);

  Context& context_;
  const std::string name_;
  TextMap<std::unique_ptr<Queue>> queues_;
  TextMap<std::unique_ptr<Exchange>> exchanges_;
  std::map<uint64_t, std::unique_ptr<Queue>> closed_queues_;
  Matches matches_;
  std::vector<Exchange*> to_visit_;
};

}  // namespace waybill::engine
