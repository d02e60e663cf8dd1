// Exchanges. One that exists cannot be changed, only declared alike or removed. The bus's is not of
// this kind.
#include "definitions/kind.hpp"

namespace waybill::definitions {
namespace {

constexpr auto exchange_kind = engine::Destination::Kind::exchange;

Item describe(Bytes host, const engine::ExchangeDeclaration& declared) {
  return {{"name", declared.name},
          {"vhost", host},
          {"type", declared.type},
          {"durable", declared.durable},
          {"auto_delete", declared.auto_delete},
          {"internal", declared.internal},
          {"arguments", to_json(declared.arguments)}};
}

// `arguments` keeps the bytes that it points at.
engine::ExchangeDeclaration exchange_of(const Item& item, std::string& arguments) {
  arguments = arguments_of(item);
  return {text_at(item, "name"),         text_at(item, "type"),
          item.at("durable").as_bool(),  item.at("auto_delete").as_bool(),
          item.at("internal").as_bool(), Table(arguments)};
}

class Exchanges : public Kind {
 public:
  Exchanges() : Kind("exchanges", {"vhost", "name"}) {}

  Item read(Form& form) const override {
    const std::string host = form.name("vhost", "/");
    const std::string name = form.name("name");
    const std::string type = form.text("type", "direct");
    const std::string arguments = form.table("arguments");
    if (!engine::is_exchange_type(type)) {
      form.complain("type", fmt::format("will not do: unknown exchange type '{}'", type));
    }
    form.check("arguments", engine::check_text_value(Table(arguments), "alternate-exchange"));
    form.check("arguments",
               engine::check_exchange_arguments(type, Table(arguments),
                                                engine::describe(exchange_kind, name, host)));
    return describe(host, {name, type, form.flag("durable", true), form.flag("auto_delete", false),
                           form.flag("internal", false), Table(arguments)});
  }

  // The built-in ones count as there in a virtual host that is about to be made, too.
  std::optional<Item> find(engine::Engine& engine, const Item& identity) const override {
    const Bytes name = text_at(identity, "name");
    const auto built_in =
        std::ranges::find(engine::built_in_exchanges(), name, &engine::ExchangeDeclaration::name);
    if (built_in != engine::built_in_exchanges().end()) {
      return describe(text_at(identity, "vhost"), *built_in);
    }
    const engine::Exchange* exchange = find_exchange(engine, identity);
    return exchange != nullptr && !exchange->is_bus()
               ? std::optional(describe(exchange->host().name(), exchange->declaration()))
               : std::nullopt;
  }

  void list(engine::Engine& /*engine*/, engine::VirtualHost* host,
            const Visitor& visit) const override {
    for (const auto* exchange : sorted_values(host->exchanges())) {
      if (exchange->is_durable() && !exchange->is_default() && !exchange->is_bus() &&
          !exchange->name().starts_with("amq.")) {
        visit(describe(host->name(), exchange->declaration()));
      }
    }
  }

  std::vector<Reference> dependents(engine::Engine& engine, const Item& item) const override {
    const engine::Exchange& exchange = *find_exchange(engine, item);
    std::vector<Reference> all = bindings_of(exchange);
    for (const auto& [key, binding] : exchange.bindings()) {
      all.push_back({&bindings(), item_of(*binding)});
    }
    return all;
  }

  bool is_abandoned(engine::Engine& engine, const Item& item,
                    const std::function<bool(const Reference&)>& is_going) const override {
    const engine::Exchange* exchange = find_exchange(engine, item);
    return exchange != nullptr && exchange->declaration().auto_delete &&
           !exchange->bindings().empty() &&
           std::ranges::all_of(exchange->bindings(), [&](const auto& binding) {
             return is_going({&bindings(), item_of(*binding.second)});
           });
  }

  Result<> check(const Check& check, Item& item) const override {
    if (check.current == nullptr) {
      if (const engine::Exchange* taken = find_exchange(check.engine, item)) {
        return fail(Errc::precondition_failed,
                    "{} belongs to the bus, and is there for as long as it has systems",
                    taken->describe());
      }
      return engine::check_name(exchange_kind, text_at(item, "name"), false);
    }
    std::string arguments;
    if (const engine::Exchange* exchange = find_exchange(check.engine, item)) {
      WAYBILL_TRY(exchange->check_equivalent(exchange_of(item, arguments)));
    } else if (item.at("type") != check.current->at("type")) {
      // A built-in one of a new virtual host. Its bindings are checked by the type that is given.
      return fault_at("type",
                      {Errc::precondition_failed,
                       fmt::format("'{}' is built in, and its type is {}", text_at(item, "name"),
                                   text_at(*check.current, "type"))});
    }
    item = *check.current;
    return {};
  }

  void put(engine::Engine& engine, const Item& item) const override {
    std::string arguments;
    ensure(
        host_of(engine, item)->declare_exchange(exchange_of(item, arguments), nullptr).has_value());
  }

  void remove(engine::Engine& engine, const Item& item, Bytes /*user*/) const override {
    if (engine::VirtualHost* host = host_of(engine, item)) {
      std::ignore = host->delete_exchange(text_at(item, "name"), nullptr, false);
    }
  }

 private:
  static const engine::Exchange* find_exchange(engine::Engine& engine, const Item& item) {
    const engine::VirtualHost* host = host_of(engine, item);
    return host != nullptr ? host->find_exchange(text_at(item, "name")) : nullptr;
  }
};

}  // namespace

const Kind& exchanges() {
  static const Exchanges kind;
  return kind;
}

}  // namespace waybill::definitions
