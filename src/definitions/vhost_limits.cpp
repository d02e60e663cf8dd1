// How many connections and queues a virtual host may have.
#include "definitions/kind.hpp"

namespace waybill::definitions {
namespace {

Item describe(Bytes host, Bytes name, int64_t value) {
  return {{"vhost", host}, {"name", name}, {"value", value}};
}

class VhostLimits : public Kind {
 public:
  VhostLimits() : Kind("vhost_limits", {"vhost", "name"}) {}

  Item read(Form& form) const override {
    const std::string name = form.name("name");
    if (name != "max-connections" && name != "max-queues") {
      form.complain("name", "must be max-connections or max-queues");
    }
    return describe(form.name("vhost", "/"), name, form.integer("value"));
  }

  std::optional<Item> find(engine::Engine& engine, const Item& identity) const override {
    const engine::VirtualHost* host = host_of(engine, identity);
    const std::string name(text_at(identity, "name"));
    if (host == nullptr || !host->settings().limits.contains(name)) {
      return std::nullopt;
    }
    return describe(host->name(), name, host->settings().limits.at(name));
  }

  void list(engine::Engine& /*engine*/, engine::VirtualHost* host,
            const Visitor& visit) const override {
    for (const auto& [name, value] : host->settings().limits) {
      visit(describe(host->name(), name, value));
    }
  }

  void put(engine::Engine& engine, const Item& item) const override {
    engine::VirtualHost& host = *host_of(engine, item);
    engine::HostSettings settings = host.settings();
    settings.limits[std::string(text_at(item, "name"))] = item.at("value").as_int64();
    host.configure(settings);
  }

  void remove(engine::Engine& engine, const Item& item, Bytes /*user*/) const override {
    if (engine::VirtualHost* host = host_of(engine, item)) {
      engine::HostSettings settings = host->settings();
      settings.limits.erase(std::string(text_at(item, "name")));
      host->configure(settings);
    }
  }
};

}  // namespace

const Kind& vhost_limits() {
  static const VhostLimits kind;
  return kind;
}

}  // namespace waybill::definitions
