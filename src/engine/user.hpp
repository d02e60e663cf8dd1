// A user and what it may do. Every protocol's rights are decided here. The engine's thread only.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "base/clock.hpp"
#include "base/pattern.hpp"
#include "engine/binding.hpp"
#include "engine/passwords.hpp"
#include "message/properties.hpp"

namespace waybill::engine {

enum class Right : uint8_t { configure, write, read };
inline constexpr std::array<Bytes, 3> right_names{"configure", "write", "read"};

// What a user may do in the HTTP API. RabbitMQ's tags of these names give them.
enum class Role : uint8_t { management, policymaker, monitoring, administrator };
inline constexpr std::array<Bytes, 4> role_names{"management", "policymaker", "monitoring",
                                                 "administrator"};

// A pattern of names, or of routing keys, for each right.
struct Grant {
  // An empty text matches nothing. In a text, {username} and {vhost} stand for those names.
  static Result<Pattern> compile(Bytes text, Bytes user, Bytes host);

  std::array<std::string, 3> texts;
  std::array<Pattern, 3> patterns;
};

struct User {
  // The virtual host, and for routing keys the topic exchange.
  using Scope = std::pair<std::string, std::optional<std::string>>;

  bool has_tag(Bytes tag) const;
  bool has_role(Role role) const;
  bool may_enter(const std::string& host) const;
  Result<> check(Right right, const VirtualHost& host, Destination::Kind kind,
                 Bytes resource) const;
  // A topic exchange is open to all keys unless the user has a grant for it.
  const Grant* find_key_grant(const Destination& exchange) const;
  Result<> check_key(Right right, const Destination& exchange, Bytes key) const;

  // A message may name no other user as its sender, unless this one is an impersonator.
  Result<> check_claimed_name(const Properties& properties) const;

  // The texts must compile.
  void grant(const Scope& scope, const std::array<Bytes, 3>& texts);

  std::string name;
  PasswordHash password;
  std::vector<std::string> tags;
  std::map<Scope, Grant> grants;
  std::string system;  // the address of the one that names it, which the bus keeps up to date
  std::string verified_digest;  // of the password, once it has been seen to match
  bool temporary = false;       // never stored
  bool unrestricted = false;    // has every right wherever it has no grant
  bool is_bus = false;          // the bus itself, which is no user that could log in
  bool removed = false;
};

struct Token {
  std::string id;
  std::string user;
  std::string name;
  Time created;
  std::optional<Time> expires;
  bool revoked = false;
};

struct Login {
  bool is_valid(Time now) const {
    return !user->removed &&
           (!token || (!token->revoked && token->expires.value_or(Time::max()) > now));
  }

  std::shared_ptr<const User> user;
  std::shared_ptr<const Token> token;  // if that is what it showed
};

}  // namespace waybill::engine
