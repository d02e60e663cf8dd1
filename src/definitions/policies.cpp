// Policies, and operators' policies.
#include "definitions/kind.hpp"

namespace waybill::definitions {
namespace {

Item describe(Bytes host, const engine::Policy& policy) {
  return {{"vhost", host},
          {"name", policy.name},
          {"pattern", policy.pattern.text()},
          {"apply-to", policy.apply_to},
          {"definition", to_json(Table(policy.definition))},
          {"priority", policy.priority}};
}

class Policies : public Kind {
 public:
  Policies(Bytes name, bool by_operator)
      : Kind(name, {"vhost", "name"}), by_operator_(by_operator) {}

  Item read(Form& form) const override {
    const std::string host = form.name("vhost", "/");
    return describe(host, read_policy(form));
  }

  std::optional<Item> find(engine::Engine& engine, const Item& identity) const override {
    engine::VirtualHost* host = host_of(engine, identity);
    const engine::Policy* policy =
        host != nullptr ? find_in(host->policies().of(by_operator_), text_at(identity, "name"))
                        : nullptr;
    return policy != nullptr ? std::optional(describe(host->name(), *policy)) : std::nullopt;
  }

  void list(engine::Engine& /*engine*/, engine::VirtualHost* host,
            const Visitor& visit) const override {
    for (const auto& [name, policy] : host->policies().of(by_operator_)) {
      visit(describe(host->name(), *policy));
    }
  }

  std::vector<Reference> needs(const Item& item) const override {
    return retry_policy_in(item, "definition", "retry");
  }

  void put(engine::Engine& engine, const Item& item) const override {
    const json::value value = item;
    Form form(value);
    host_of(engine, item)->put_policy(std::make_shared<engine::Policy>(read_policy(form)));
  }

  void remove(engine::Engine& engine, const Item& item, Bytes /*user*/) const override {
    if (engine::VirtualHost* host = host_of(engine, item)) {
      host->remove_policy(text_at(item, "name"), by_operator_);
    }
  }

 private:
  engine::Policy read_policy(Form& form) const {
    engine::Policy policy{.name = form.name("name"), .by_operator = by_operator_};
    const auto pattern = Pattern::compile(form.text("pattern"));
    form.check("pattern", pattern);
    policy.pattern = pattern.value_or(Pattern());
    policy.apply_to = form.text("apply-to", "all");
    form.check("apply-to", engine::check_apply_to(policy.apply_to, by_operator_));
    policy.priority = form.integer("priority", 0);
    policy.definition = form.table("definition");
    if (auto checked = engine::check_policy_definition(Table(policy.definition), by_operator_);
        !checked) {
      checked.error().text.insert(0, "'definition' will not do: ");
      form.take(fault_at("definition", checked.error()).error());
    }
    return policy;
  }

  bool by_operator_;
};

}  // namespace

const Kind& policies() {
  static const Policies kind("policies", false);
  return kind;
}

const Kind& operator_policies() {
  static const Policies kind("operator_policies", true);
  return kind;
}

}  // namespace waybill::definitions
