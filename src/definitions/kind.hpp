// A kind of definition, such as a queue or a user. Each is a class, and a line in all_kinds().
// An item is a JSON object in one canonical form, so equal items are the same definition. The
// engine's thread only.
#pragma once

#include <span>

#include "definitions/form.hpp"
#include "engine/engine.hpp"

namespace waybill::definitions {

class Kind;

using Item = json::object;

struct Reference {
  const Kind* kind;
  Item item;    // its identity, at least
  Bytes field;  // that names it, in the item that needs it
};

class Kind {
 public:
  using Visitor = std::function<void(Item)>;

  // What a check may look at.
  struct Check {
    engine::Engine& engine;
    const Item* current;           // null if it does not exist
    std::span<const Item> needed;  // what needs() names, as it will be
    size_t added;  // of this kind in this virtual host, by the same change, itself included
  };

  Kind(Bytes name, std::vector<Bytes> identity) : name_(name), identity_(std::move(identity)) {}
  virtual ~Kind() = default;

  // Its key in a document.
  Bytes name() const { return name_; }
  // The fields that tell items apart.
  const std::vector<Bytes>& identity() const { return identity_; }
  bool is_in_host() const { return identity_.front() == "vhost"; }
  // Its identity for people to read, as in "/ orders".
  std::string label(const Item& item) const;

  // Checks all that needs no broker, and fills in defaults.
  virtual Item read(Form& form) const = 0;
  virtual std::optional<Item> find(engine::Engine& engine, const Item& identity) const = 0;
  // Those that outlive a restart. `host` is null for a kind that is in none.
  virtual void list(engine::Engine& engine, engine::VirtualHost* host,
                    const Visitor& visit) const = 0;

  // What must exist for it, besides its virtual host.
  virtual std::vector<Reference> needs(const Item& /*item*/) const { return {}; }
  // What goes along with it.
  virtual std::vector<Reference> dependents(engine::Engine& /*engine*/,
                                            const Item& /*item*/) const {
    return {};
  }
  // What must go or change first, if it is to be removed.
  virtual std::vector<Reference> users_of(engine::Engine& /*engine*/, const Item& /*item*/) const {
    return {};
  }
  // It may complete the item from the current one. After this, put() must not fail.
  virtual Result<> check(const Check& /*check*/, Item& /*item*/) const { return {}; }
  // Whether it goes by itself once all for which `is_going` holds has gone.
  virtual bool is_abandoned(engine::Engine& /*engine*/, const Item& /*item*/,
                            const std::function<bool(const Reference&)>& /*is_going*/) const {
    return false;
  }
  // For a removal that nobody asked for by name.
  virtual Result<> check_harmless(engine::Engine& /*engine*/, const Item& /*item*/) const {
    return {};
  }

  virtual void put(engine::Engine& engine, const Item& item) const = 0;
  // It may have gone already, along with something else.
  virtual void remove(engine::Engine& engine, const Item& item, Bytes user) const = 0;

  // Whether a restart keeps it, asked while it exists. Only then is a change of it a version.
  virtual bool is_lasting(engine::Engine& /*engine*/, const Item& item) const {
    const json::value* durable = item.if_contains("durable");
    return durable == nullptr || *durable == true;
  }

  virtual void hide_secrets(Item& /*item*/) const {}

 protected:
  // Null if it does not exist.
  static engine::VirtualHost* host_of(engine::Engine& engine, const Item& item) {
    return engine.find_host(text_at(item, "vhost"));
  }

 private:
  Bytes name_;
  std::vector<Bytes> identity_;
};

const Kind& vhosts();
const Kind& users();
const Kind& permissions();
const Kind& topic_permissions();
const Kind& retry_policies();
const Kind& policies();
const Kind& operator_policies();
const Kind& exchanges();
const Kind& queues();
const Kind& bindings();
const Kind& hooks();
const Kind& error_codes();
const Kind& systems();
const Kind& groups();
const Kind& routes();
const Kind& buckets();
const Kind& vhost_limits();

// Each comes after those that it needs.
std::span<const Kind* const> all_kinds();
const Kind* find_kind(Bytes name);

// In all virtual hosts, or in one. What is a temporary user's is left out.
void list(const Kind& kind, engine::Engine& engine, std::optional<Bytes> host,
          const Kind::Visitor& visit);

// The retry policy that the object in `field` names under `key`, if it does.
std::vector<Reference> retry_policy_in(const Item& item, Bytes field, Bytes key);

// The `arguments` of a queue, an exchange or a binding, as a field table.
inline std::string arguments_of(const Item& item) {
  return to_table(item.at("arguments").as_object()).value_or("");
}

// For the kinds that bindings connect.
Item item_of(const engine::Binding& binding);
std::vector<Reference> bindings_of(const engine::Destination& destination);

}  // namespace waybill::definitions
