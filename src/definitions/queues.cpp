// Queues. One that exists cannot be changed, only declared alike or removed. The bus's are not of
// this kind.
#include "definitions/kind.hpp"

namespace waybill::definitions {
namespace {

constexpr auto queue_kind = engine::Destination::Kind::queue;

Item describe(Bytes host, const engine::QueueDeclaration& declared) {
  return {{"name", declared.name},
          {"vhost", host},
          {"durable", declared.durable},
          {"auto_delete", declared.auto_delete},
          {"arguments", to_json(declared.arguments)}};
}

// `arguments` keeps the bytes that it points at.
engine::QueueDeclaration queue_of(const Item& item, std::string& arguments) {
  arguments = arguments_of(item);
  return {.name = text_at(item, "name"),
          .durable = item.at("durable").as_bool(),
          .auto_delete = item.at("auto_delete").as_bool(),
          .arguments = Table(arguments)};
}

class Queues : public Kind {
 public:
  Queues() : Kind("queues", {"vhost", "name"}) {}

  Item read(Form& form) const override {
    const std::string host = form.name("vhost", "/");
    const std::string name = form.name("name");
    const std::string given = form.table("arguments");
    TableWriter arguments{Table(given)};
    if (const std::string type = form.text("type", "classic");
        type != "classic" && !arguments.view().find("x-queue-type")) {
      arguments.text("x-queue-type", type);
    }
    // A name that the broker made up for a durable queue may come back in its own export.
    form.check("name", engine::check_name(queue_kind, name, name.starts_with("amq.gen-")));
    for (const Field& argument : arguments.view()) {
      form.check("arguments", engine::check_queue_value(argument, argument.name));
    }
    form.check("arguments", engine::check_text_value(arguments.view(), "x-queue-type"));
    form.check("arguments", engine::check_queue_arguments(
                                arguments.view(), engine::describe(queue_kind, name, host)));
    return describe(host, {name, form.flag("durable", true), false, form.flag("auto_delete", false),
                           arguments.view()});
  }

  std::optional<Item> find(engine::Engine& engine, const Item& identity) const override {
    const engine::Queue* queue = find_queue(engine, identity);
    return queue != nullptr && !queue->serves_bus()
               ? std::optional(describe(queue->host().name(), queue->declaration()))
               : std::nullopt;
  }

  void list(engine::Engine& /*engine*/, engine::VirtualHost* host,
            const Visitor& visit) const override {
    for (const auto* queue : sorted_values(host->queues())) {
      if (queue->is_durable() && !queue->is_kept() && !queue->serves_bus()) {
        visit(describe(host->name(), queue->declaration()));
      }
    }
  }

  std::vector<Reference> needs(const Item& item) const override {
    return retry_policy_in(item, "arguments", "x-retry-policy");
  }

  std::vector<Reference> dependents(engine::Engine& engine, const Item& item) const override {
    return bindings_of(*find_queue(engine, item));
  }

  Result<> check(const Check& check, Item& item) const override {
    if (check.current == nullptr) {
      if (const engine::Queue* taken = find_queue(check.engine, item)) {
        return fail(Errc::precondition_failed,
                    "{} belongs to the bus, and is defined by its system or route",
                    taken->describe());
      }
      const engine::VirtualHost* host = host_of(check.engine, item);
      return host != nullptr ? host->check_queue_limit(text_at(item, "name"), check.added)
                             : Result<>();
    }
    std::string arguments;
    WAYBILL_TRY(
        find_queue(check.engine, item)->check_equivalent(queue_of(item, arguments), nullptr));
    item = *check.current;
    return {};
  }

  Result<> check_harmless(engine::Engine& engine, const Item& item) const override {
    engine::Queue& queue = *find_queue(engine, item);
    if (const uint64_t count = queue.count_all()) {
      return fail(
          Errc::precondition_failed,
          "{} would be removed, but it holds {} message{}; delete it by name if that is meant",
          queue.describe(), count, count == 1 ? "" : "s");
    }
    return {};
  }

  void put(engine::Engine& engine, const Item& item) const override {
    std::string arguments;
    ensure(
        host_of(engine, item)->declare_queue(queue_of(item, arguments), nullptr, true).has_value());
  }

  void remove(engine::Engine& engine, const Item& item, Bytes user) const override {
    if (engine::Queue* queue = find_queue(engine, item)) {
      queue->host().remove(*queue, user);
    }
  }

 private:
  static engine::Queue* find_queue(engine::Engine& engine, const Item& item) {
    const engine::VirtualHost* host = host_of(engine, item);
    return host != nullptr ? host->find_queue(text_at(item, "name")) : nullptr;
  }
};

}  // namespace

const Kind& queues() {
  static const Queues kind;
  return kind;
}

}  // namespace waybill::definitions
