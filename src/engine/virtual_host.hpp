// One namespace of exchanges, queues and bindings, with RabbitMQ's rules for changing it. A
// `client` is who asks; null stands for the broker itself. The engine's thread only.
#pragma once

#include "engine/exchange.hpp"
#include "engine/queue.hpp"
#include "engine/user.hpp"

namespace waybill::engine {

// What a client consumes from, and names as `reply_to`, for direct replies. Each such consumer has
// a queue of its own, whose name is this, a dot and a secret. It needs no rights.
inline constexpr Bytes reply_queue = "amq.rabbitmq.reply-to";

struct BindingDeclaration {
  Bytes source;
  Destination::Kind kind;
  Bytes destination;
  Bytes key;
  Table arguments;
};

std::string describe(Destination::Kind kind, Bytes name, Bytes host);
// `reserved` lets it start with "amq.".
Result<> check_name(Destination::Kind kind, Bytes name, bool reserved);

struct HostSettings {
  std::string description;
  std::vector<std::string> tags;
  std::map<std::string, int64_t, std::less<>> limits;  // "max-connections" and "max-queues"
};

// A deleted one lives on, empty, for as long as a client that is being sent away refers to it.
class VirtualHost : public std::enable_shared_from_this<VirtualHost> {
 public:
  VirtualHost(Context& context, Bytes name, HostSettings settings);
  ~VirtualHost();

  Context& context() const { return context_; }
  const std::string& name() const { return name_; }
  std::string describe(Destination::Kind kind, Bytes name) const;

  Exchange* find_exchange(Bytes name) const { return find_in(exchanges_, name); }
  Queue* find_queue(Bytes name) const { return find_in(queues_, name); }
  Result<Exchange*> exchange(Bytes name) const;
  Result<Queue*> queue(Bytes name, const Client* client) const;
  // For taking messages out of it.
  Result<Queue*> queue_to_read(Bytes name, const Client& client) const;
  const TextMap<std::unique_ptr<Queue>>& queues() const { return queues_; }
  // Those of them that serve the bus, in order of name.
  const std::map<std::string, Queue*>& bus_queues() const { return bus_queues_; }

  const TextMap<std::unique_ptr<Exchange>>& exchanges() const { return exchanges_; }

  const HostSettings& settings() const { return settings_; }
  void configure(HostSettings settings);
  std::optional<int64_t> limit(Bytes name) const;
  // Whether there may be this many queues more.
  Result<> check_queue_limit(Bytes name, size_t added) const;

  Policies& policies() { return policies_; }
  void put_policy(const PolicyRef& policy);
  void remove_policy(Bytes name, bool by_operator);

  // Removes all that it has, and itself from the catalog.
  void clear(Bytes user);
  // Brings its meter's lengths up to date.
  void count_messages();
  void sample(Duration uptime);

  Result<Exchange*> declare_exchange(const ExchangeDeclaration& declaration, const Client* client);
  Result<> check_exchange_deletion(Bytes name, bool if_unused) const;
  // It is no error if there is none.
  Result<> delete_exchange(Bytes name, const Client* client, bool if_unused);

  // The name must be given; `reserved` lets it start with "amq.".
  Result<Queue*> declare_queue(const QueueDeclaration& declaration, Client* client, bool reserved);
  // Returns how many messages it had.
  Result<uint64_t> delete_queue(Bytes name, const Client* client, bool if_unused, bool if_empty);
  void remove(Queue& queue, Bytes user);
  // A deleted queue has sent its last dead letter.
  void forget(Queue& queue) { closed_queues_.erase(queue.id()); }

  // A dead-letter or alternate exchange passes messages on, as a binding does.
  Result<> check_argument_rights(const User& user, Destination::Kind kind, Bytes name,
                                 Table arguments) const;
  Result<> check_binding_rights(const User& user, const BindingDeclaration& declaration) const;

  Result<> check_bindable(const BindingDeclaration& declaration, const Client* client) const;

  // These return whether the binding is a stored one.
  Result<bool> bind(const BindingDeclaration& declaration, const Client* client);
  Result<bool> unbind(const BindingDeclaration& declaration, const Client* client);

  // Adds each queue that the message goes to, once. Returns whether its routing key alone decided.
  bool route(Exchange& exchange, const Publication& publication, Targets& targets);

  // For the bus's definitions, which see to it that nothing else has these names. The exchange
  // comes with the first of its queues, and goes with the last.
  void open_bus_queue(Bytes name);
  void close_bus_queue(Bytes name, Bytes user);

  // For definitions that the catalog has already.
  void adopt_policy(const PolicyRef& policy);
  Exchange& add_exchange(const ExchangeDeclaration& declaration);
  Queue& add_queue(uint64_t id, const QueueDeclaration& declaration, const Belonging& belonging);
  // Whatever their names and their use.
  void remove_exchanges(std::vector<std::string> names);
  void remove_binding(Binding& binding);
  Destination* find(Destination::Kind kind, Bytes name) const;

  Meter meter;
  TextMap<const Client*> client_names;  // see Client::take_name()

 private:
  static std::unexpected<Error> default_exchange_refusal();
  void store_new(const Queue& queue);
  void reapply_policies(const Policy& changed);
  void remove_bindings_to(Destination& destination, std::vector<std::string>& emptied);
  void remove_binding(Binding& binding, std::vector<std::string>& emptied);
  // Whether the main engine must be asked to do what this client wants.
  bool delegates(const Client* client) const { return client != nullptr && context_.is_follower(); }
  void await_definitions(const Client* client) const;

  Context& context_;
  const std::string name_;
  HostSettings settings_;
  Policies policies_;
  TextMap<std::unique_ptr<Queue>> queues_;
  std::map<std::string, Queue*> bus_queues_;
  TextMap<std::unique_ptr<Exchange>> exchanges_;
  std::map<uint64_t, std::unique_ptr<Queue>> closed_queues_;
  Matches matches_;
  std::vector<Exchange*> to_visit_;
};

}  // namespace waybill::engine
