#include "engine/users.hpp"

#include "base/random.hpp"

namespace waybill::engine {
namespace {

constexpr Bytes token_prefix = "wbt_";

std::string encode(const User& user) {
  ArrayWriter tags;
  for (const std::string& tag : user.tags) {
    tags.text(tag);
  }
  ArrayWriter grants;
  for (const auto& [scope, grant] : user.grants) {
    TableWriter fields;
    fields.text("vhost", scope.first);
    if (scope.second) {
      fields.text("exchange", *scope.second);
    }
    for (size_t index = 0; index < right_names.size(); ++index) {
      fields.text(right_names.at(index), grant.texts.at(index));
    }
    grants.table(fields.view());
  }
  return TableWriter()
      .text("hashing_algorithm", user.password.algorithm)
      .text("password_hash", user.password.text)
      .array("tags", tags.view())
      .array("grants", grants.view())
      .text("system", user.system)
      .flag("temporary", user.temporary)
      .bytes();
}

void decode(Table body, User& user) {
  user.password = {std::string(body.text("hashing_algorithm")),
                   std::string(body.text("password_hash"))};
  for (const Field& tag : body["tags"].array()) {
    user.tags.emplace_back(tag.value);
  }
  for (const Field& field : body["grants"].array()) {
    const Table grant = field.table();
    User::Scope scope(grant.text("vhost"), std::nullopt);
    if (const auto exchange = grant.find("exchange")) {
      scope.second = exchange->value;
    }
    user.grant(scope, {grant.text("configure"), grant.text("write"), grant.text("read")});
  }
}

std::string encode(const Token& token) {
  TableWriter fields;
  fields.text("id", token.id).text("user", token.user).text("name", token.name);
  fields.integer("created", milliseconds_of(token.created));
  if (token.expires) {
    fields.integer("expires", milliseconds_of(*token.expires));
  }
  return fields.bytes();
}

Token decode_token(Table body) {
  Token token{std::string(body.text("id")), std::string(body.text("user")),
              std::string(body.text("name")), Time(Duration(body.integer("created")))};
  if (const auto expires = body["expires"].integer()) {
    token.expires = Time(Duration(*expires));
  }
  return token;
}

}  // namespace

Result<> Users::restore(storage::Catalog& catalog) {
  WAYBILL_TRY(catalog.for_each("user", [&](Bytes name, Bytes body) {
    decode(Table(body), find_or_add(name));
    return Result<>();
  }));
  return catalog.for_each("token", [&](Bytes key, Bytes body) {
    tokens_.emplace(key, std::make_shared<Token>(decode_token(Table(body))));
    return Result<>();
  });
}

std::shared_ptr<User> Users::find(Bytes name) const {
  const auto found = users_.find(name);
  return found == users_.end() ? nullptr : found->second;
}

User& Users::find_or_add(Bytes name) {
  auto& user = users_[std::string(name)];
  if (!user) {
    user = std::make_shared<User>(User{.name = std::string(name)});
  }
  return *user;
}

void Users::note_change() {
  ++context_.topology_version;  // a remembered route has passed the checks of its day
  context_.access_changed = true;
}

void Users::save(const User& user) {
  edited_.insert(user.name);
  if (!context_.editing) {
    store_edited();
  }
  note_change();
}

void Users::store_edited() {
  for (const std::string& name : std::exchange(edited_, {})) {
    if (const auto user = find(name)) {
      define({"user", name, encode(*user)}, !user->temporary);
    }
  }
}

void Users::define(storage::Catalog::Change document, bool is_stored) {
  if (is_stored) {
    context_.define(std::move(document));
  } else if (context_.cluster != nullptr && !context_.is_follower()) {
    context_.cluster->share(document);
  }
}

void Users::set_system(User& user, Bytes address) {
  if (user.system != address) {
    user.system = address;
    define({"user", user.name, encode(user)}, false);  // it follows from the bus's definitions
    note_change();
  }
}

void Users::list(std::vector<storage::Catalog::Change>& out) const {
  for (const auto& [name, user] : users_) {
    out.push_back({"user", name, encode(*user)});
  }
  for (const auto& [key, token] : tokens_) {
    out.push_back({"token", key, encode(*token)});
  }
}

void Users::apply(const storage::Catalog::Change& document) {
  const Table body(document.body ? Bytes(*document.body) : Bytes());
  const auto known = find(document.key);
  if (document.kind == "token" && document.body) {
    tokens_.emplace(document.key, std::make_shared<Token>(decode_token(body)));
  } else if (document.kind == "token") {
    const Token* revoked = find_in(tokens_, document.key);
    revoke_tokens([&](const Token& token) { return &token == revoked; });
  } else if (!document.body && known && !known->temporary) {
    remove(document.key);
  } else if (document.body && (!body.flag("temporary") || (known && known->temporary))) {
    User& user = find_or_add(document.key);
    if (user.password.text != body.text("password_hash") && !user.temporary) {
      user.verified_digest.clear();
    }
    user.tags.clear();
    user.grants.clear();
    decode(body, user);
    user.system = body.text("system");
    note_change();
  }
}

void Users::remove(Bytes name) {
  if (const auto user = find(name)) {
    user->removed = true;
    revoke_tokens([&](const Token& token) { return token.user == user->name; });
    context_.define({"user", user->name, std::nullopt});
    users_.erase(user->name);
    note_change();
  }
}

void Users::leave_host(const std::string& host) {
  for (const auto& [name, user] : users_) {
    if (std::erase_if(user->grants, [&](const auto& item) { return item.first.first == host; }) >
        0) {
      save(*user);
    }
  }
}

std::pair<std::string, const Token*> Users::issue_token(const User& user, Bytes name,
                                                        std::optional<Duration> life) {
  const Time now = context_.clock.now();
  revoke_tokens([&](const Token& old) { return old.expires.value_or(Time::max()) <= now; });
  const std::string secret = fmt::format("{}{}{}", token_prefix, random_token(), random_token());
  const auto token =
      std::make_shared<Token>(Token{random_uuid(), user.name, std::string(name), now});
  if (life) {
    token->expires = now + *life;
  }
  tokens_[digest(secret)] = token;
  define({"token", digest(secret), encode(*token)}, !user.temporary);
  return {secret, token.get()};
}

std::optional<Login> Users::redeem_token(Bytes secret) const {
  const auto found =
      secret.starts_with(token_prefix) ? tokens_.find(digest(secret)) : tokens_.end();
  if (found == tokens_.end()) {
    return std::nullopt;
  }
  const Login login{find(found->second->user), found->second};
  return login.user && login.is_valid(context_.clock.now()) ? std::optional(login) : std::nullopt;
}

void Users::revoke_tokens(const std::function<bool(const Token&)>& is_revoked) {
  for (auto token = tokens_.begin(); token != tokens_.end();) {
    if (!is_revoked(*token->second)) {
      ++token;
      continue;
    }
    token->second->revoked = true;
    context_.define({"token", token->first, std::nullopt});
    token = tokens_.erase(token);
    note_change();
  }
}

}  // namespace waybill::engine
