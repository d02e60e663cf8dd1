// All users and their tokens, kept in the catalog. A change reaches open connections before the
// turn ends. The engine's thread only.
#pragma once

#include <set>

#include "engine/context.hpp"
#include "engine/user.hpp"

namespace waybill::engine {

class Users {
 public:
  using Map = std::map<std::string, std::shared_ptr<User>, std::less<>>;
  using Tokens = std::map<std::string, std::shared_ptr<Token>>;  // by the digest of the secret

  explicit Users(Context& context) : context_(context) {}

  // At start-up: it blocks.
  Result<> restore(storage::Catalog& catalog);

  const Map& all() const { return users_; }
  std::shared_ptr<User> find(Bytes name) const;
  // One with no password and no rights, if there is none. Change it, and then save() it.
  User& find_or_add(Bytes name);
  void save(const User& user);
  // While the context is `editing`, save() leaves the writing to this.
  void store_edited();
  void remove(Bytes name);
  // Takes all grants in it away.
  void leave_host(const std::string& host);

  // The bus has made it that system's, or with an empty address none's.
  void set_system(User& user, Bytes address);

  // For a cluster's copies of the users and tokens.
  void list(std::vector<storage::Catalog::Change>& out) const;
  void apply(const storage::Catalog::Change& document);

  const Tokens& tokens() const { return tokens_; }
  // Returns the secret, which is kept nowhere.
  std::pair<std::string, const Token*> issue_token(const User& user, Bytes name,
                                                   std::optional<Duration> life);
  std::optional<Login> redeem_token(Bytes secret) const;
  void revoke_tokens(const std::function<bool(const Token&)>& is_revoked);

 private:
  void note_change();
  // A temporary user's documents are never stored, but the rest of a cluster must have them.
  void define(storage::Catalog::Change document, bool is_stored);

  Context& context_;
  Map users_;
  Tokens tokens_;
  std::set<std::string> edited_;
};

}  // namespace waybill::engine
