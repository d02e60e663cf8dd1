#include "engine/exchange.hpp"

#include "engine/equivalence.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {
namespace {

Exchange::BindingKey key_of(const Binding& binding) {
  return {binding.destination.kind(), binding.destination.name(), binding.key, binding.arguments};
}

}  // namespace

Exchange::Exchange(VirtualHost& host, const ExchangeDeclaration& declaration)
    : Destination(Kind::exchange, host, declaration.name, declaration.durable),
      type_(declaration.type),
      arguments_(declaration.arguments.bytes()),
      auto_delete_(declaration.auto_delete),
      internal_(declaration.internal),
      is_topic_(routing_type(type_, declaration.arguments) == "topic"),
      matcher_(make_matcher(is_bus() ? "fanout" : routing_type(type_, declaration.arguments))) {
  apply_policies();
}

void Exchange::apply_policies() {
  policies_ = is_default() ? AppliedPolicies() : host().policies().select(name(), "exchanges");
  const TableWriter settings = policies_.over(Table(arguments_), "");
  const auto alternate = settings.view().find("alternate-exchange");
  alternate_ = alternate ? std::optional(std::string(alternate->value)) : std::nullopt;
  deduplicate_ = deduplication_in(policies_.over(Table(arguments_), "x-").view());
}

std::span<const ExchangeDeclaration> built_in_exchanges() {
  static const std::array<ExchangeDeclaration, 7> exchanges{
      {{"", "direct", true},
       {"amq.direct", "direct", true},
       {"amq.fanout", "fanout", true},
       {"amq.topic", "topic", true},
       {"amq.headers", "headers", true},
       {"amq.match", "headers", true},
       {"amq.rabbitmq.trace", "topic", true, false, true}}};
  return exchanges;
}

ExchangeDeclaration Exchange::declaration() const {
  return {name(), type_, is_durable(), auto_delete_, internal_, Table(arguments_)};
}

Result<> Exchange::check_equivalent(const ExchangeDeclaration& other) const {
  if (is_bus()) {  // a client may declare what it publishes to, and cannot name this type
    return {};
  }
  WAYBILL_TRY(check_same(*this, "type", Bytes(type_), other.type));
  WAYBILL_TRY(check_same(*this, "durable", is_durable(), other.durable));
  WAYBILL_TRY(check_same(*this, "auto_delete", auto_delete_, other.auto_delete));
  WAYBILL_TRY(check_same(*this, "internal", internal_, other.internal));
  if (is_for_delays()) {
    WAYBILL_TRY(check_same_argument(*this, "x-delayed-type", Table(arguments_), other.arguments));
  }
  return check_same_argument(*this, "alternate-exchange", Table(arguments_), other.arguments);
}

Binding* Exchange::find_binding(const Destination& destination, Bytes key, Table arguments) const {
  const std::string canonical = sorted(arguments);
  return find_in(bindings_, BindingKey(destination.kind(), destination.name(), key, canonical));
}

Binding& Exchange::add_binding(Destination& destination, Bytes key, Table arguments) {
  auto made = std::make_unique<Binding>(*this, destination, key, arguments);
  Binding& binding = *made;
  binding.not_from = Table(binding.arguments)[narrowing::not_from];
  binding.selector =
      selector_in(arguments, host().context().settings.envelope_prefix).value_or(Selector());
  bindings_.emplace(key_of(binding), std::move(made));
  destination.incoming.push_back(binding);
  matcher_->add(binding);
  return binding;
}

void Exchange::remove_binding(Binding& binding) {
  matcher_->remove(binding);
  bindings_.erase(bindings_.find(key_of(binding)));
}

}  // namespace waybill::engine
