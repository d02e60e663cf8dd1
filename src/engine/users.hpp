// Who may log in, on every protocol. The engine's thread only.
#pragma once

#include <deque>
#include <map>

#include "engine/context.hpp"
#include "engine/passwords.hpp"

namespace waybill::engine {

struct User {
  std::string name;
  std::string password_hash;    // empty for a user of this run only
  std::string verified_digest;  // of the password, once it has been seen to match
  bool administrator = false;
};

class Users {
 public:
  // Gets null for a wrong name or password.
  using Verdict = std::function<void(std::shared_ptr<const User>)>;

  Users(Context& context, Workers& workers) : context_(context), workers_(workers) {}

  // These two are for start-up: they block.
  Result<> restore(storage::Catalog& catalog);
  void add_administrator(Bytes name, Bytes password);

  // An administrator who is never stored.
  void add_temporary(Bytes name, Bytes password);
  bool empty() const { return users_.empty(); }

  // `verdict` is called at once for a password that is known to be right, and otherwise later.
  void log_in(Bytes name, Bytes password, Verdict verdict);

 private:
  struct Attempt {
    std::string name;
    std::string password;
    Verdict verdict;
  };

  std::shared_ptr<User> find(Bytes name) const;
  std::shared_ptr<User> recognise(Bytes name, Bytes password) const;
  void verify_next();

  Context& context_;
  Workers& workers_;
  PasswordDigester digester_;
  std::map<std::string, std::shared_ptr<User>, std::less<>> users_;
  std::deque<Attempt> attempts_;  // the first is with the worker
};

}  // namespace waybill::engine
