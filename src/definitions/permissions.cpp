// A user's rights in a virtual host: to names, or to the routing keys of a topic exchange.
#include "definitions/kind.hpp"

namespace waybill::definitions {
namespace {

using engine::right_names;

class Permissions : public Kind {
 public:
  Permissions(Bytes name, std::vector<Bytes> identity, bool of_topics)
      : Kind(name, std::move(identity)), of_topics_(of_topics) {}

  Item read(Form& form) const override {
    Item item{{"user", form.name("user")}, {"vhost", form.name("vhost", "/")}};
    if (of_topics_) {
      item["exchange"] = form.name("exchange", "");
    }
    for (const Bytes right : rights()) {
      const std::string text = form.text(right);
      form.check(right,
                 engine::Grant::compile(text, text_at(item, "user"), text_at(item, "vhost")));
      item[right] = text;
    }
    return item;
  }

  std::optional<Item> find(engine::Engine& engine, const Item& identity) const override {
    const auto user = engine.users().find(text_at(identity, "user"));
    if (!user || !user->grants.contains(scope_of(identity))) {
      return std::nullopt;
    }
    return describe(*user, *user->grants.find(scope_of(identity)));
  }

  void list(engine::Engine& engine, engine::VirtualHost* host,
            const Visitor& visit) const override {
    for (const auto& [name, user] : engine.users().all()) {
      for (auto grant = user->grants.lower_bound({host->name(), std::nullopt});
           grant != user->grants.end() && grant->first.first == host->name(); ++grant) {
        if (grant->first.second.has_value() == of_topics_) {
          visit(describe(*user, *grant));
        }
      }
    }
  }

  std::vector<Reference> needs(const Item& item) const override {
    return {{&users(), {{"name", item.at("user")}}, "user"}};
  }

  void put(engine::Engine& engine, const Item& item) const override {
    engine::User& user = engine.users().find_or_add(text_at(item, "user"));
    user.grant(scope_of(item), {of_topics_ ? "" : text_at(item, "configure"),
                                text_at(item, "write"), text_at(item, "read")});
    engine.users().save(user);
  }

  void remove(engine::Engine& engine, const Item& item, Bytes /*user*/) const override {
    if (const auto user = engine.users().find(text_at(item, "user"))) {
      user->grants.erase(scope_of(item));
      engine.users().save(*user);
    }
  }

 private:
  std::span<const Bytes> rights() const {
    return std::span(right_names).subspan(of_topics_ ? 1 : 0);
  }

  engine::User::Scope scope_of(const Item& item) const {
    return {std::string(text_at(item, "vhost")),
            of_topics_ ? std::optional(std::string(text_at(item, "exchange"))) : std::nullopt};
  }

  Item describe(const engine::User& user,
                const std::pair<const engine::User::Scope, engine::Grant>& granted) const {
    const auto& [scope, grant] = granted;
    Item item{{"user", user.name}, {"vhost", scope.first}};
    if (scope.second) {
      item["exchange"] = *scope.second;
    }
    for (const Bytes& right : rights()) {
      item[right] = grant.texts.at(&right - right_names.data());
    }
    return item;
  }

  bool of_topics_;
};

}  // namespace

const Kind& permissions() {
  static const Permissions kind("permissions", {"vhost", "user"}, false);
  return kind;
}

const Kind& topic_permissions() {
  static const Permissions kind("topic_permissions", {"vhost", "user", "exchange"}, true);
  return kind;
}

}  // namespace waybill::definitions
