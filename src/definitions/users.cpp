// Users. An item that is read may have a `password`, which must be hashed before it is checked. One
// with no password or no tags keeps those it has.
#include "definitions/hooks.hpp"

namespace waybill::definitions {
namespace {

Item describe(const engine::User& user) {
  return {{"name", user.name},
          {"tags", to_json(user.tags)},
          {"password_hash", user.password.text},
          {"hashing_algorithm", user.password.algorithm}};
}

class Users : public Kind {
 public:
  Users() : Kind("users", {"name"}) {}

  Item read(Form& form) const override {
    Item item{{"name", form.name("name")}};
    if (form.has("tags")) {
      item["tags"] = to_json(form.texts("tags"));
    }
    const bool has_password = form.has("password");
    const std::string password = form.text("password", "");
    const auto hash = engine::PasswordHash::import(form.text("hashing_algorithm", ""),
                                                   form.text("password_hash", ""));
    if (!hash) {
      form.complain(
          hash.error().code == Errc::not_implemented ? "hashing_algorithm" : "password_hash",
          hash.error().text);
    } else if (password.size() > engine::max_password_size) {
      form.complain("password", fmt::format("is longer than {} bytes", engine::max_password_size));
    } else if (!password.empty() && !hash->text.empty()) {
      form.complain("password", "cannot be given along with a password_hash");
    } else if (!password.empty()) {
      item["password"] = password;
    } else if (has_password || form.has("password_hash")) {
      item["password_hash"] = hash->text;
      item["hashing_algorithm"] = hash->algorithm;
    }
    return item;
  }

  std::optional<Item> find(engine::Engine& engine, const Item& identity) const override {
    const auto user = engine.users().find(text_at(identity, "name"));
    return user ? std::optional(describe(*user)) : std::nullopt;
  }

  void list(engine::Engine& engine, engine::VirtualHost* /*host*/,
            const Visitor& visit) const override {
    for (const auto& [name, user] : engine.users().all()) {
      if (!user->temporary) {
        visit(describe(*user));
      }
    }
  }

  std::vector<Reference> dependents(engine::Engine& engine, const Item& item) const override {
    std::vector<Reference> all = hooks_with(engine, "user", text_at(item, "name"));
    for (const auto& [scope, grant] : engine.users().find(text_at(item, "name"))->grants) {
      all.push_back({scope.second ? &topic_permissions() : &permissions(),
                     {{"vhost", scope.first},
                      {"user", item.at("name")},
                      {"exchange", scope.second.value_or("")}}});
    }
    return all;
  }

  Result<> check(const Check& check, Item& item) const override {
    for (const auto& kept : check.current != nullptr ? *check.current : describe({})) {
      item.emplace(kept.key(), kept.value());
    }
    return {};
  }

  void put(engine::Engine& engine, const Item& item) const override {
    engine::User& user = engine.users().find_or_add(text_at(item, "name"));
    const engine::PasswordHash password{std::string(text_at(item, "hashing_algorithm")),
                                        std::string(text_at(item, "password_hash"))};
    if (std::exchange(user.password, password) != password) {
      user.verified_digest.clear();
      user.temporary = false;
    }
    user.tags = texts_at(item, "tags");
    engine.users().save(user);
  }

  void remove(engine::Engine& engine, const Item& item, Bytes /*user*/) const override {
    engine.users().remove(text_at(item, "name"));
  }

  void hide_secrets(Item& item) const override {
    item.erase("password_hash");
    item.erase("hashing_algorithm");
  }
};

}  // namespace

const Kind& users() {
  static const Users kind;
  return kind;
}

}  // namespace waybill::definitions
