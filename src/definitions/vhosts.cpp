// Virtual hosts.
#include "definitions/hooks.hpp"

namespace waybill::definitions {
namespace {

Item describe(Bytes name, const engine::HostSettings& settings) {
  return {{"name", name}, {"description", settings.description}, {"tags", to_json(settings.tags)}};
}

class Vhosts : public Kind {
 public:
  Vhosts() : Kind("vhosts", {"name"}) {}

  Item read(Form& form) const override {
    // RabbitMQ exports these two under `metadata`, and some releases only there.
    const json::value* metadata = form.find("metadata");
    const json::value none = json::object();
    Form nested(metadata != nullptr ? *metadata : none);
    const std::string name = form.name("name");
    return describe(name, {form.text("description", nested.text("description", "")),
                           form.has("tags") ? form.texts("tags") : nested.texts("tags")});
  }

  std::optional<Item> find(engine::Engine& engine, const Item& identity) const override {
    const engine::VirtualHost* host = engine.find_host(text_at(identity, "name"));
    return host != nullptr ? std::optional(describe(host->name(), host->settings())) : std::nullopt;
  }

  void list(engine::Engine& engine, engine::VirtualHost* /*host*/,
            const Visitor& visit) const override {
    for (const auto& [name, host] : engine.hosts()) {
      visit(describe(name, host->settings()));
    }
  }

  std::vector<Reference> dependents(engine::Engine& engine, const Item& item) const override {
    std::vector<Reference> all = hooks_with(engine, "vhost", text_at(item, "name"));
    for (const Kind* kind : all_kinds()) {
      definitions::list(*kind, engine, text_at(item, "name"),
                        [&](Item inside) { all.push_back({kind, std::move(inside)}); });
    }
    return all;
  }

  Result<> check_harmless(engine::Engine& engine, const Item& item) const override {
    const engine::VirtualHost& host = *engine.find_host(text_at(item, "name"));
    for (const auto& [name, queue] : host.queues()) {
      WAYBILL_TRY(queues().check_harmless(engine, {{"vhost", host.name()}, {"name", name}}));
    }
    return {};
  }

  void put(engine::Engine& engine, const Item& item) const override {
    engine::VirtualHost& host = engine.add_host(text_at(item, "name"));
    host.configure({std::string(text_at(item, "description")), texts_at(item, "tags"),
                    host.settings().limits});
  }

  void remove(engine::Engine& engine, const Item& item, Bytes user) const override {
    engine.remove_host(std::string(text_at(item, "name")), user);
  }
};

}  // namespace

const Kind& vhosts() {
  static const Vhosts kind;
  return kind;
}

}  // namespace waybill::definitions
