// Bindings. All their fields are their identity.
#include "definitions/kind.hpp"
#include "engine/queue_settings.hpp"

namespace waybill::definitions {
namespace {

using DestinationKind = engine::Destination::Kind;

Item describe(Bytes host, const engine::BindingDeclaration& declared) {
  return {{"source", declared.source},
          {"vhost", host},
          {"destination", declared.destination},
          {"destination_type", declared.kind == DestinationKind::queue ? "queue" : "exchange"},
          {"routing_key", declared.key},
          {"arguments", to_json(declared.arguments)}};
}

DestinationKind kind_of(const Item& item) {
  return item.at("destination_type") == "queue" ? DestinationKind::queue
                                                : DestinationKind::exchange;
}

engine::BindingDeclaration declaration_of(const Item& item, Table arguments) {
  return {text_at(item, "source"), kind_of(item), text_at(item, "destination"),
          text_at(item, "routing_key"), arguments};
}

std::unique_ptr<engine::Matcher> matcher_of(const Item& exchange) {
  const std::string arguments = arguments_of(exchange);
  return engine::make_matcher(engine::routing_type(text_at(exchange, "type"), Table(arguments)));
}

class Bindings : public Kind {
 public:
  Bindings()
      : Kind("bindings",
             {"vhost", "source", "destination_type", "destination", "routing_key", "arguments"}) {}

  Item read(Form& form) const override {
    const std::string type = form.text("destination_type", "queue");
    if (type != "queue" && type != "exchange") {
      form.complain("destination_type", "must be queue or exchange");
    }
    const std::string arguments = form.table("arguments");
    const std::string host = form.name("vhost", "/");
    return describe(
        host,
        {form.name("source"), type == "queue" ? DestinationKind::queue : DestinationKind::exchange,
         form.name("destination"), form.name("routing_key", ""), Table(arguments)});
  }

  std::optional<Item> find(engine::Engine& engine, const Item& identity) const override {
    const engine::Binding* binding = find_binding(engine, identity);
    return binding != nullptr ? std::optional(item_of(*binding)) : std::nullopt;
  }

  void list(engine::Engine& /*engine*/, engine::VirtualHost* host,
            const Visitor& visit) const override {
    for (const auto* exchange : sorted_values(host->exchanges())) {
      for (const auto& [key, binding] : exchange->bindings()) {
        if (binding->is_durable() && !engine::is_kept_queue(binding->destination.name())) {
          visit(item_of(*binding));
        }
      }
    }
  }

  std::vector<Reference> needs(const Item& item) const override {
    const auto named = [&](const Kind& kind, Bytes field) {
      return Reference{&kind, {{"vhost", item.at("vhost")}, {"name", item.at(field)}}, field};
    };
    return {named(exchanges(), "source"),
            named(kind_of(item) == DestinationKind::queue ? queues() : exchanges(), "destination")};
  }

  Result<> check(const Check& check, Item& item) const override {
    const std::string arguments = arguments_of(item);
    const auto valid = matcher_of(check.needed.front())->validate(Table(arguments));
    if (!valid) {
      const auto is_text = engine::check_text_value(Table(arguments), "x-match");
      return fault_at("arguments", (is_text ? valid : is_text).error());
    }
    const auto selector =
        engine::selector_in(Table(arguments), check.engine.context().settings.envelope_prefix);
    return selector ? Result<>() : fault_at("arguments", selector.error());
  }

  void put(engine::Engine& engine, const Item& item) const override {
    const std::string arguments = arguments_of(item);
    ensure(
        host_of(engine, item)->bind(declaration_of(item, Table(arguments)), nullptr).has_value());
  }

  void remove(engine::Engine& engine, const Item& item, Bytes /*user*/) const override {
    if (const engine::Binding* binding = find_binding(engine, item)) {
      const std::string arguments = binding->arguments;
      std::ignore = host_of(engine, item)->unbind(declaration_of(item, Table(arguments)), nullptr);
    }
  }

  bool is_lasting(engine::Engine& engine, const Item& item) const override {
    const engine::Binding* binding = find_binding(engine, item);
    return binding == nullptr || binding->is_durable();
  }

 private:
  // JSON has one kind of whole number and a client has many, so arguments are compared as JSON.
  static const engine::Binding* find_binding(engine::Engine& engine, const Item& item) {
    const engine::VirtualHost* host = host_of(engine, item);
    const engine::Exchange* source =
        host != nullptr ? host->find_exchange(text_at(item, "source")) : nullptr;
    if (source == nullptr) {
      return nullptr;
    }
    const std::string exact = arguments_of(item);
    if (const engine::Binding* binding =
            find_in(source->bindings(),
                    engine::Exchange::BindingKey(kind_of(item), text_at(item, "destination"),
                                                 text_at(item, "routing_key"), exact))) {
      return binding;
    }
    const engine::Exchange::BindingKey first(kind_of(item), text_at(item, "destination"),
                                             text_at(item, "routing_key"), {});
    for (auto next = source->bindings().lower_bound(first); next != source->bindings().end();
         ++next) {
      const auto& [kind, destination, key, arguments] = next->first;
      if (engine::Exchange::BindingKey(kind, destination, key, {}) != first) {
        break;
      }
      if (to_json(Table(arguments)) == item.at("arguments").as_object()) {
        return next->second.get();
      }
    }
    return nullptr;
  }
};

}  // namespace

const Kind& bindings() {
  static const Bindings kind;
  return kind;
}

Item item_of(const engine::Binding& binding) {
  return describe(binding.source.host().name(),
                  {binding.source.name(), binding.destination.kind(), binding.destination.name(),
                   binding.key, Table(binding.arguments)});
}

std::vector<Reference> bindings_of(const engine::Destination& destination) {
  std::vector<Reference> all;
  for (const engine::Binding& binding : destination.incoming) {
    all.push_back({&bindings(), item_of(binding)});
  }
  return all;
}

}  // namespace waybill::definitions
