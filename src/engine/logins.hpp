// Decides logins, for every protocol. The engine's thread only.
//
// A password that has been verified once is recognised at no cost. After a few wrong ones for a
// user from one address, every attempt of that pair waits, the right one too: if only refusals
// waited, a guesser would take the silence for the answer. Other addresses are not slowed, and
// nobody is locked out.
#pragma once

#include <deque>
#include <list>

#include "engine/users.hpp"

namespace waybill::engine {

class Logins {
 public:
  struct Origin {
    std::string address;
    bool is_local = false;
  };

  // Gets nothing for a refusal.
  using Verdict = std::function<void(std::optional<Login>)>;

  Logins(Context& context, Workers& workers, Users& users);

  // An administrator with every right, who is never stored.
  void add_temporary(Bytes name, Bytes password);
  bool has_temporary() const { return temporary_name_.has_value(); }

  // A token may stand for the password. `verdict` is called at once or later.
  void log_in(Bytes name, Bytes password, const Origin& origin, Verdict verdict);
  std::optional<Login> by_token(Bytes secret, const Origin& origin) const;
  // For a name that a verified certificate vouches for.
  std::optional<Login> by_name(Bytes name, const Origin& origin) const;
  // For a client that names nobody: the temporary user, if there is one.
  std::optional<Login> anonymous(const Origin& origin) const;

 private:
  struct Attempt {
    std::string name;
    std::string password;
    Origin origin;
    Verdict verdict;

    std::string pair() const { return origin.address + ' ' + name; }
  };

  struct Record {
    uint32_t failures = 0;
    Duration last_failure{};
  };

  std::shared_ptr<User> user_for(Bytes name, const Origin& origin) const;
  bool recognises(const Attempt& attempt) const;
  Duration penalty(const std::string& key, uint32_t free_failures) const;
  void delay(Attempt attempt, Duration wait);
  void decide(Attempt attempt, bool suspect);
  void line_up(Attempt attempt, bool suspect);
  void verify_next();
  void verify(Attempt attempt, const std::shared_ptr<User>& user);
  void forget_old_failures();
  void conclude(const Attempt& attempt, std::shared_ptr<User> user);

  Context& context_;
  Workers& workers_;
  Users& users_;
  const std::string digest_key_;
  std::optional<std::string> temporary_name_;
  TextMap<Record> records_;  // by pair, and by address alone
  Timer forget_timer_;
  std::list<Timer> delays_;
  TextMap<uint32_t> waiting_;  // of those, by pair
  // For the worker. Those under suspicion go last, so a guesser delays nobody's first login.
  std::deque<Attempt> trusted_;
  std::deque<Attempt> suspect_;
  bool verifying_ = false;
};

}  // namespace waybill::engine
