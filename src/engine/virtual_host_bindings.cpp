// A virtual host's bindings: who may change them, and what goes when they do.
#include "engine/client.hpp"
#include "engine/documents.hpp"

namespace waybill::engine {

bool Binding::is_stored() const {
  return source.is_stored() && destination.is_stored();
}

bool Binding::is_durable() const {
  return source.is_durable() && destination.is_durable();
}

Result<> VirtualHost::check_binding_rights(const User& user,
                                           const BindingDeclaration& declaration) const {
  WAYBILL_TRY(user.check(Right::write, *this, declaration.kind, declaration.destination));
  WAYBILL_TRY(user.check(Right::read, *this, Destination::Kind::exchange, declaration.source));
  const Exchange* source = find_exchange(declaration.source);
  return source != nullptr && source->is_topic()
             ? user.check_key(Right::read, *source, declaration.key)
             : Result<>();
}

Result<> VirtualHost::check_bindable(const BindingDeclaration& declaration,
                                     const Client* client) const {
  if (declaration.source.empty() ||
      (declaration.kind == Destination::Kind::exchange && declaration.destination.empty())) {
    return default_exchange_refusal();
  }
  if (client != nullptr) {
    WAYBILL_TRY(check_binding_rights(client->user(), declaration));
  }
  const Queue* queue =
      declaration.kind == Destination::Kind::queue ? find_queue(declaration.destination) : nullptr;
  const auto is_bus = [&](Bytes name) {
    const Exchange* exchange = find_exchange(name);
    return exchange != nullptr && exchange->is_bus();
  };
  if ((queue != nullptr && queue->serves_bus()) || is_bus(declaration.source) ||
      (declaration.kind == Destination::Kind::exchange && is_bus(declaration.destination))) {
    return fail(Errc::access_refused, "the bus goes by its routes, and takes no bindings");
  }
  return queue != nullptr ? queue->check_access(client) : Result<>();
}

Result<bool> VirtualHost::bind(const BindingDeclaration& declaration, const Client* client) {
  WAYBILL_TRY(check_bindable(declaration, client));
  auto source = exchange(declaration.source);
  WAYBILL_TRY(source);
  Destination* destination = find(declaration.kind, declaration.destination);
  if (destination == nullptr) {
    return fail(Errc::not_found, "no {}", describe(declaration.kind, declaration.destination));
  }
  WAYBILL_TRY((*source)->matcher().validate(declaration.arguments));
  WAYBILL_TRY(selector_in(declaration.arguments, context_.settings.envelope_prefix));
  if (const Binding* existing =
          (*source)->find_binding(*destination, declaration.key, declaration.arguments)) {
    return existing->is_stored();
  }
  if (delegates(client)) {
    WAYBILL_TRY(context_.cluster->change_binding(*client, declaration, true));
    return true;
  }
  const Binding& binding =
      (*source)->add_binding(*destination, declaration.key, declaration.arguments);
  ++context_.topology_version;
  if (binding.is_stored()) {
    context_.define(document_of(binding));
  }
  await_definitions(client);
  return binding.is_stored();
}

Result<bool> VirtualHost::unbind(const BindingDeclaration& declaration, const Client* client) {
  WAYBILL_TRY(check_bindable(declaration, client));
  const Exchange* source = find_exchange(declaration.source);
  const Destination* destination = find(declaration.kind, declaration.destination);
  if (source == nullptr || destination == nullptr) {
    return false;
  }
  const bool stored = source->is_stored();
  if (Binding* binding =
          source->find_binding(*destination, declaration.key, declaration.arguments)) {
    if (delegates(client)) {
      WAYBILL_TRY(context_.cluster->change_binding(*client, declaration, false));
    } else {
      remove_binding(*binding);
      await_definitions(client);
    }
  }
  return stored;
}

void VirtualHost::remove_binding(Binding& binding) {
  std::vector<std::string> emptied;
  remove_binding(binding, emptied);
  remove_exchanges(std::move(emptied));
}

void VirtualHost::remove_bindings_to(Destination& destination, std::vector<std::string>& emptied) {
  while (!destination.incoming.empty()) {
    remove_binding(destination.incoming.front(), emptied);
  }
}

void VirtualHost::remove_binding(Binding& binding, std::vector<std::string>& emptied) {
  Exchange& source = binding.source;
  if (binding.is_stored()) {
    context_.define(removal_of(document_of(binding)));
  }
  ++context_.topology_version;
  source.remove_binding(binding);
  if (source.bindings().empty() && source.declaration().auto_delete && !context_.stopping &&
      !context_.editing && !context_.is_follower()) {
    emptied.push_back(source.name());
  }
}

}  // namespace waybill::engine
