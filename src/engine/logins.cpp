#include "engine/logins.hpp"

#include "base/random.hpp"

namespace waybill::engine {
namespace {

constexpr uint32_t free_failures_of_pair = 5;
constexpr uint32_t free_failures_of_address = 50;
constexpr Duration first_penalty = 250ms;
constexpr Duration most_penalty = 2s;
constexpr Duration memory = 10min;
// Past these, an attempt is refused unseen.
constexpr uint32_t most_waiting_of_pair = 64;
constexpr size_t most_trusted = 10'000;
constexpr size_t most_suspect = 200;
constexpr size_t most_records = 50'000;

}  // namespace

Logins::Logins(Context& context, Workers& workers, Users& users)
    : context_(context), workers_(workers), users_(users), digest_key_(random_token()) {}

void Logins::add_temporary(Bytes name, Bytes password) {
  const bool is_stored = users_.find(name) != nullptr;
  User& user = users_.find_or_add(name);
  user.temporary = user.unrestricted = true;
  user.tags = {"administrator"};
  user.password = is_stored ? user.password : PasswordHash();
  user.verified_digest = digest(password, digest_key_);
}

// As in RabbitMQ, so that an imported guest with the well-known password opens no door.
std::shared_ptr<User> Logins::user_for(Bytes name, const Origin& origin) const {
  return name != "guest" || origin.is_local ? users_.find(name) : nullptr;
}

std::optional<Login> Logins::by_token(Bytes secret, const Origin& origin) const {
  const auto login = users_.redeem_token(secret);
  return login && user_for(login->user->name, origin) ? login : std::nullopt;
}

std::optional<Login> Logins::by_name(Bytes name, const Origin& origin) const {
  const auto user = user_for(name, origin);
  return user ? std::optional(Login{user}) : std::nullopt;
}

bool Logins::recognises(const Attempt& attempt) const {
  const auto user = user_for(attempt.name, attempt.origin);
  return user && user->verified_digest == digest(attempt.password, digest_key_);
}

Duration Logins::penalty(const std::string& key, uint32_t free_failures) const {
  const auto found = records_.find(key);
  if (found == records_.end() || found->second.failures < free_failures ||
      context_.clock.uptime() - found->second.last_failure > memory) {
    return {};
  }
  return std::min(most_penalty, first_penalty * (1 + found->second.failures - free_failures));
}

void Logins::log_in(Bytes name, Bytes password, const Origin& origin, Verdict verdict) {
  const auto login = by_token(password, origin);
  if (login || name.size() > UINT8_MAX || password.size() > max_password_size) {
    verdict(login);
    return;
  }
  Attempt attempt{std::string(name), std::string(password), origin, std::move(verdict)};
  if (const Duration wait = penalty(attempt.pair(), free_failures_of_pair); wait > 0s) {
    delay(std::move(attempt), wait);
  } else {
    decide(std::move(attempt), penalty(origin.address, free_failures_of_address) > 0s);
  }
}

void Logins::delay(Attempt attempt, Duration wait) {
  uint32_t& waiting = records_[attempt.pair()].waiting;
  if (waiting >= most_waiting_of_pair || delays_.size() >= most_trusted) {
    attempt.verdict(std::nullopt);
    return;
  }
  ++waiting;
  const auto place = std::make_shared<std::list<Timer>::iterator>();
  *place = delays_.emplace(delays_.end(), context_.clock, [this, place, attempt = std::move(attempt)] {
    delays_.erase(*place);
    --records_[attempt.pair()].waiting;
    decide(attempt, true);
  });
  (*place)->start(wait);
}

void Logins::decide(Attempt attempt, bool suspect) {
  const auto user = user_for(attempt.name, attempt.origin);
  if (recognises(attempt)) {
    conclude(attempt, user);
    return;
  }
  // A guess that is plainly wrong is worth a hash only to hide that it is, and only at first.
  const bool is_plainly_wrong = !user || !user->verified_digest.empty() || user->password.text.empty();
  auto& line = suspect ? suspect_ : trusted_;
  if (suspect && is_plainly_wrong) {
    conclude(attempt, nullptr);
  } else if (line.size() >= (suspect ? most_suspect : most_trusted)) {
    attempt.verdict(std::nullopt);
  } else {
    line.push_back(std::move(attempt));
    verify_next();
  }
}

// One at a time, so that many clients with one password pay for one hash between them.
void Logins::verify_next() {
  while (!verifying_ && !(trusted_.empty() && suspect_.empty())) {
    const bool was_trusted = !trusted_.empty();
    auto& line = was_trusted ? trusted_ : suspect_;
    Attempt attempt = std::move(line.front());
    line.pop_front();
    const auto user = user_for(attempt.name, attempt.origin);
    if (recognises(attempt)) {
      conclude(attempt, user);
      continue;
    }
    // Guesses sent all at once were lined up before the first of them had failed.
    if (const Duration wait = penalty(attempt.pair(), free_failures_of_pair); was_trusted && wait > 0s) {
      delay(std::move(attempt), wait);
      continue;
    }
    verifying_ = true;
    const PasswordHash hash = user ? user->password : PasswordHash();
    const std::string password = attempt.password;
    workers_.run(
        Worker::compute,
        [hash, password] {
          // An unknown name takes as long to refuse as a wrong password.
          return hash.text.empty() ? PasswordHash::of(password).text.empty() : hash.verify(password);
        },
        [this, user, hash, attempt = std::move(attempt)](bool matches) {
          const bool is_right = matches && !user->removed && user->password == hash;
          if (is_right) {
            user->verified_digest = digest(attempt.password, digest_key_);
          }
          conclude(attempt, is_right ? user : nullptr);
          verifying_ = false;
          verify_next();
        });
  }
}

void Logins::conclude(const Attempt& attempt, std::shared_ptr<User> user) {
  if (user) {
    if (const auto record = records_.find(attempt.pair()); record != records_.end()) {
      record->second.failures = 0;
    }
    attempt.verdict(Login{std::move(user)});
    return;
  }
  if (records_.size() >= most_records) {
    boost::unordered::erase_if(records_, [](const auto& item) { return item.second.waiting == 0; });
  }
  const Duration now = context_.clock.uptime();
  for (const std::string& key : {attempt.pair(), attempt.origin.address}) {
    Record& record = records_[key];
    record.failures = now - record.last_failure > memory ? 1 : record.failures + 1;
    record.last_failure = now;
  }
  attempt.verdict(std::nullopt);
}

}  // namespace waybill::engine
