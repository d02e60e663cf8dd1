// A virtual host's exchanges and queues, and routing through them.
#include "engine/virtual_host.hpp"

#include "engine/client.hpp"
#include "engine/documents.hpp"

namespace waybill::engine {
namespace {

using Kind = Destination::Kind;

Bytes name_of(Kind kind) {
  return kind == Kind::queue ? "queue" : "exchange";
}

Result<> check(const Client* client, Right right, Kind kind, Bytes name) {
  return client != nullptr ? client->check(right, kind, name) : Result<>();
}

}  // namespace

std::string describe(Kind kind, Bytes name, Bytes host) {
  return fmt::format("{} '{}' in vhost '{}'", name_of(kind), name, host);
}

Destination::Destination(Kind kind, VirtualHost& host, Bytes name, bool lasts)
    : host_(host),
      name_(name),
      kind_(kind),
      lasts_(lasts),
      stored_(lasts || host.context().settings.membership) {}

std::string Destination::describe() const {
  return host_.describe(kind_, name_);
}

VirtualHost::VirtualHost(Context& context, Bytes name, HostSettings settings)
    : context_(context), name_(name), settings_(std::move(settings)) {
  for (const ExchangeDeclaration& exchange : built_in_exchanges()) {
    add_exchange(exchange);
  }
}

VirtualHost::~VirtualHost() = default;

std::string VirtualHost::describe(Kind kind, Bytes name) const {
  return engine::describe(kind, name, name_);
}

std::unexpected<Error> VirtualHost::default_exchange_refusal() {
  return fail(Errc::access_refused, "operation not permitted on the default exchange");
}

std::optional<int64_t> VirtualHost::limit(Bytes name) const {
  const auto found = settings_.limits.find(name);
  const bool is_set = found != settings_.limits.end() && found->second >= 0;
  return is_set ? std::optional(found->second) : std::nullopt;
}

Result<> VirtualHost::check_queue_limit(Bytes name, size_t added) const {
  const auto most = limit("max-queues");
  if (most && std::cmp_greater(queues_.size() + added, *most)) {
    return fail(Errc::precondition_failed,
                "cannot declare queue '{}': queue limit in vhost '{}' ({}) is reached", name, name_,
                *most);
  }
  return {};
}

Destination* VirtualHost::find(Kind kind, Bytes name) const {
  return kind == Kind::queue ? static_cast<Destination*>(find_queue(name)) : find_exchange(name);
}

Result<Exchange*> VirtualHost::exchange(Bytes name) const {
  if (Exchange* found = find_exchange(name)) {
    return found;
  }
  return fail(Errc::not_found, "no {}", describe(Kind::exchange, name));
}

Result<Queue*> VirtualHost::queue(Bytes name, const Client* client) const {
  Queue* found = find_queue(name);
  if (found == nullptr) {
    return fail(Errc::not_found, "no {}", describe(Kind::queue, name));
  }
  WAYBILL_TRY(found->check_access(client));
  return found;
}

Result<Queue*> VirtualHost::queue_to_read(Bytes name, const Client& client) const {
  WAYBILL_TRY(client.check(Right::read, Kind::queue, name));
  return queue(name, &client);
}

Result<> check_name(Kind kind, Bytes name, bool reserved) {
  if (name.size() > UINT8_MAX) {
    return fail(Errc::precondition_failed, "{} name '{}' is longer than 255 bytes", name_of(kind),
                name);
  }
  if (!reserved && name.starts_with("amq.")) {
    return fail(Errc::access_refused, "{} name '{}' contains reserved prefix 'amq.*'",
                name_of(kind), name);
  }
  return {};
}

Exchange& VirtualHost::add_exchange(const ExchangeDeclaration& declaration) {
  ++context_.topology_version;
  auto& exchange = exchanges_[std::string(declaration.name)];
  exchange = std::make_unique<Exchange>(*this, declaration);
  return *exchange;
}

Result<Exchange*> VirtualHost::declare_exchange(const ExchangeDeclaration& declaration,
                                                const Client* client) {
  if (!is_exchange_type(declaration.type)) {
    return fail(Errc::precondition_failed, "unknown exchange type '{}'", declaration.type);
  }
  if (declaration.name.empty()) {
    return default_exchange_refusal();
  }
  WAYBILL_TRY(check(client, Right::configure, Kind::exchange, declaration.name));
  if (Exchange* existing = find_exchange(declaration.name)) {
    WAYBILL_TRY(existing->check_equivalent(declaration));
    return existing;
  }
  WAYBILL_TRY(check_name(Kind::exchange, declaration.name, false));
  WAYBILL_TRY(check_exchange_arguments(declaration.type, declaration.arguments,
                                       describe(Kind::exchange, declaration.name)));
  if (client != nullptr) {
    WAYBILL_TRY(check_argument_rights(client->user(), Kind::exchange, declaration.name,
                                      declaration.arguments));
  }
  if (delegates(client)) {
    WAYBILL_TRY(context_.cluster->declare(*client, declaration));
    return exchange(declaration.name);
  }
  Exchange& exchange = add_exchange(declaration);
  if (exchange.is_stored()) {
    context_.define(document_of(exchange));
  }
  await_definitions(client);
  return &exchange;
}

Result<> VirtualHost::check_exchange_deletion(Bytes name, bool if_unused) const {
  if (name.empty()) {
    return default_exchange_refusal();
  }
  if (name.starts_with("amq.")) {
    return fail(Errc::access_refused, "deletion of system {} not allowed",
                describe(Kind::exchange, name));
  }
  const Exchange* exchange = find_exchange(name);
  if (exchange != nullptr && exchange->is_bus()) {
    return fail(Errc::access_refused, "{} goes only with the last system", exchange->describe());
  }
  if (exchange != nullptr && if_unused && !exchange->bindings().empty()) {
    return fail(Errc::precondition_failed, "{} in use", exchange->describe());
  }
  return {};
}

Result<> VirtualHost::delete_exchange(Bytes name, const Client* client, bool if_unused) {
  WAYBILL_TRY(check(client, Right::configure, Kind::exchange, name));
  WAYBILL_TRY(check_exchange_deletion(name, if_unused));
  if (find_exchange(name) == nullptr) {
    return {};
  }
  if (delegates(client)) {
    return context_.cluster->delete_exchange(*client, name, if_unused);
  }
  remove_exchanges({std::string(name)});
  await_definitions(client);
  return {};
}

void VirtualHost::await_definitions(const Client* client) const {
  if (client != nullptr && context_.cluster != nullptr) {
    context_.clients.at(client->id())->await_definitions();
  }
}

// Each removal may empty further auto-delete exchanges, in a chain or a cycle.
void VirtualHost::remove_exchanges(std::vector<std::string> names) {
  while (!names.empty()) {
    const std::string name = std::move(names.back());
    names.pop_back();
    Exchange* exchange = find_exchange(name);
    if (exchange == nullptr) {
      continue;
    }
    while (!exchange->bindings().empty()) {
      remove_binding(*exchange->bindings().begin()->second, names);
    }
    remove_bindings_to(*exchange, names);
    if (exchange->is_stored()) {
      context_.define(removal_of(document_of(*exchange)));
    }
    ++context_.topology_version;
    exchanges_.erase(name);
  }
}

Queue& VirtualHost::add_queue(uint64_t id, const QueueDeclaration& declaration,
                              const Belonging& belonging) {
  ++context_.topology_version;
  auto& queue = queues_[std::string(declaration.name)];
  queue = std::make_unique<Queue>(context_, *this, id, declaration, belonging);
  if (Client* owner = find_in(context_.clients, belonging.owner)) {
    owner->own(*queue);
  }
  if (queue->serves_bus()) {
    bus_queues_[queue->name()] = queue.get();
    if (bus_queues_.size() == 1) {
      add_exchange({.name = bus_exchange, .type = bus_mark, .durable = true});
    }
  }
  return *queue;
}

void VirtualHost::open_bus_queue(Bytes name) {
  if (find_queue(name) == nullptr) {
    const TableWriter arguments = TableWriter().flag(bus_mark, true);
    store_new(add_queue(context_.next_queue_id++,
                        {.name = name, .durable = true, .arguments = arguments.view()}, {}));
  }
}

void VirtualHost::close_bus_queue(Bytes name, Bytes user) {
  if (Queue* queue = find_queue(name); queue != nullptr && queue->serves_bus()) {
    remove(*queue, user);
    if (bus_queues_.empty()) {
      remove_exchanges({std::string(bus_exchange)});
    }
  }
}

void VirtualHost::store_new(const Queue& queue) {
  context_.define(document_of(queue));
  context_.define(queue_counter_document(context_.next_queue_id));
}

Result<Queue*> VirtualHost::declare_queue(const QueueDeclaration& declaration, Client* client,
                                          bool reserved) {
  Queue* existing = find_queue(declaration.name);
  WAYBILL_TRY(check_name(Kind::queue, declaration.name, reserved));
  if (client != nullptr && is_kept_queue(declaration.name)) {
    return fail(Errc::access_refused, "queue name '{}' is reserved for MQTT sessions",
                declaration.name);
  }
  if (!declaration.name.starts_with(reply_queue)) {
    WAYBILL_TRY(check(client, Right::configure, Kind::queue, declaration.name));
  }
  WAYBILL_TRY(
      check_queue_arguments(declaration.arguments, describe(Kind::queue, declaration.name)));
  if (existing != nullptr) {
    WAYBILL_TRY(existing->check_equivalent(declaration, client));
    existing->renew_lease();
    return existing;
  }
  if (client != nullptr) {
    WAYBILL_TRY(check_argument_rights(client->user(), Kind::queue, declaration.name,
                                      declaration.arguments));
  }
  if (const auto policy = declaration.arguments.find("x-retry-policy");
      policy && !context_.retry_policies.contains(policy->value)) {
    return fail(Errc::precondition_failed,
                "invalid arg 'x-retry-policy' for {}: there is no retry policy '{}'",
                describe(Kind::queue, declaration.name), policy->value);
  }
  if (!context_.editing && !declaration.name.starts_with(reply_queue)) {
    WAYBILL_TRY(check_queue_limit(declaration.name, 1));
  }
  if (delegates(client)) {
    WAYBILL_TRY(context_.cluster->declare(*client, declaration, reserved));
    return queue(declaration.name, client);
  }
  const Belonging belonging{declaration.exclusive && client != nullptr ? client->key() : 0,
                            context_.cluster != nullptr
                                ? context_.cluster->choose_home(declaration, client)
                                : Home::main};
  Queue& queue = add_queue(context_.next_queue_id++, declaration, belonging);
  if (queue.is_stored()) {
    store_new(queue);
  }
  await_definitions(client);
  return &queue;
}

Result<uint64_t> VirtualHost::delete_queue(Bytes name, const Client* client, bool if_unused,
                                           bool if_empty) {
  WAYBILL_TRY(check(client, Right::configure, Kind::queue, name));
  Queue* queue = find_queue(name);
  const bool may_ask = client != nullptr && context_.cluster != nullptr;
  if (queue == nullptr) {
    return may_ask ? context_.cluster->delete_queue(*client, nullptr, if_unused, if_empty) : 0;
  }
  WAYBILL_TRY(queue->check_access(client));
  if (may_ask && queue->is_remote()) {
    return context_.cluster->delete_queue(*client, queue, if_unused, if_empty);
  }
  const uint64_t size = queue->size();
  WAYBILL_TRY(queue->check_deletion(if_unused, if_empty));
  remove(*queue, client != nullptr ? client->user_name() : Bytes());
  await_definitions(client);
  return size;
}

void VirtualHost::remove(Queue& queue, Bytes user) {
  if (queue.is_kept() && context_.keeper != nullptr) {
    context_.keeper->queue_removed(queue);
  }
  if (context_.is_follower() && !context_.editing && context_.cluster != nullptr) {
    context_.cluster->queue_ended(queue, user);
  }
  std::vector<std::string> emptied;
  remove_bindings_to(queue, emptied);
  remove_exchanges(std::move(emptied));
  if (queue.is_stored()) {
    context_.define(removal_of(document_of(queue)));
  }
  ++context_.topology_version;
  bus_queues_.erase(queue.name());
  const auto place = queues_.find(queue.name());
  if (queue.close(user)) {
    closed_queues_[queue.id()] = std::move(place->second);
  }
  queues_.erase(place);
}

Result<> VirtualHost::check_argument_rights(const User& user, Kind kind, Bytes name,
                                            Table arguments) const {
  if (const auto exchange =
          arguments.find(kind == Kind::queue ? "x-dead-letter-exchange" : "alternate-exchange")) {
    WAYBILL_TRY(user.check(Right::read, *this, kind, name));
    return user.check(Right::write, *this, Kind::exchange, exchange->value);
  }
  return {};
}

bool VirtualHost::route(Exchange& exchange, const Publication& publication, Targets& targets) {
  const uint64_t stamp = ++context_.routing_stamp;
  bool by_key = !publication.has_more_keys();
  exchange.visit(stamp);
  to_visit_.assign(1, &exchange);
  while (!to_visit_.empty()) {
    const Exchange& current = *to_visit_.back();
    to_visit_.pop_back();
    matches_.clear();
    if (current.is_default()) {
      publication.for_each_key([&](Bytes key) {
        Queue* queue = find_queue(key);
        matches_.push_back(queue != nullptr && !queue->is_kept() && !queue->serves_bus() ? queue
                                                                                         : nullptr);
      });
    } else {
      current.matcher().match(publication, matches_);
      by_key = current.matcher().went_by_key() && by_key;
    }
    if (matches_.empty() && current.alternate()) {
      matches_.push_back(find_exchange(*current.alternate()));
    }
    for (Destination* match : matches_) {
      if (match == nullptr || !match->visit(stamp)) {
        continue;
      }
      if (match->kind() == Kind::queue) {
        targets.push_back(static_cast<Queue*>(match));
      } else {
        to_visit_.push_back(static_cast<Exchange*>(match));
      }
    }
  }
  return by_key;
}

}  // namespace waybill::engine
