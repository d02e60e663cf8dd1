#include "engine/users.hpp"

#include "message/field_table.hpp"

namespace waybill::engine {

Result<> Users::restore(storage::Catalog& catalog) {
  return catalog.for_each("user", [&](Bytes name, Bytes body) {
    const Table fields(body);
    users_[std::string(name)] =
        std::make_shared<User>(User{.name = std::string(name),
                                    .password_hash = std::string(fields.text("password_hash")),
                                    .administrator = fields.flag("administrator")});
    return Result<>();
  });
}

void Users::add_administrator(Bytes name, Bytes password) {
  const User user{std::string(name), hash_password(password), {}, true};
  context_.define({"user", user.name,
                   TableWriter()
                       .text("password_hash", user.password_hash)
                       .flag("administrator", true)
                       .bytes()});
  users_[user.name] = std::make_shared<User>(user);
}

void Users::add_temporary(Bytes name, Bytes password) {
  users_[std::string(name)] =
      std::make_shared<User>(User{std::string(name), {}, digester_.digest(password), true});
}

std::shared_ptr<User> Users::find(Bytes name) const {
  const auto found = users_.find(name);
  return found == users_.end() ? nullptr : found->second;
}

std::shared_ptr<User> Users::recognise(Bytes name, Bytes password) const {
  const auto user = find(name);
  return user && user->verified_digest == digester_.digest(password) ? user : nullptr;
}

void Users::log_in(Bytes name, Bytes password, Verdict verdict) {
  if (const auto user = recognise(name, password)) {
    verdict(user);
    return;
  }
  attempts_.push_back({std::string(name), std::string(password), std::move(verdict)});
  if (attempts_.size() == 1) {
    verify_next();
  }
}

// One at a time, so that many clients with one password pay for one hash between them.
void Users::verify_next() {
  const Attempt& attempt = attempts_.front();
  const auto user = find(attempt.name);
  const bool known = recognise(attempt.name, attempt.password) != nullptr;
  workers_.run(
      Worker::compute,
      [known, hash = user ? user->password_hash : "", password = attempt.password] {
        // An unknown name takes as long to refuse as a wrong password.
        return known ||
               (hash.empty() ? hash_password(password).empty() : verify_password(hash, password));
      },
      [this, user](bool matches) {
        const Attempt done = std::move(attempts_.front());
        attempts_.pop_front();
        if (matches) {
          user->verified_digest = digester_.digest(done.password);
        }
        if (!attempts_.empty()) {
          verify_next();
        }
        done.verdict(matches ? user : nullptr);
      });
}

}  // namespace waybill::engine
