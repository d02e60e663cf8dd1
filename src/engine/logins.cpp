#include "engine/logins.hpp"

#include "base/random.hpp"
#include "engine/session_token.hpp"

namespace waybill::engine {
namespace {

constexpr uint32_t free_failures_of_pair = 5;
constexpr uint32_t free_failures_of_address = 50;
constexpr Duration first_penalty = 250ms;
constexpr Duration most_penalty = 2s;
constexpr Duration memory = 10min;
// For each so many of one pair that wait already, the next waits one penalty more. So guessing in
// parallel gains nothing, and the real user is still let in.
constexpr uint32_t waiting_a_penalty = 64;
// Past these, an attempt is refused unseen.
constexpr size_t most_trusted = 10'000;
constexpr size_t most_suspect = 200;
// With this many, no more are made, and every pair that has none waits.
constexpr size_t most_records = 50'000;

}  // namespace

Logins::Logins(Context& context, Workers& workers, Users& users)
    : context_(context),
      workers_(workers),
      users_(users),
      digest_key_(random_token()),
      forget_timer_(context.clock, [this] { forget_old_failures(); }) {}

void Logins::forget_old_failures() {
  const Duration now = context_.clock.uptime();
  boost::unordered::erase_if(
      records_, [&](const auto& item) { return now - item.second.last_failure > memory; });
  if (!records_.empty()) {
    forget_timer_.start(1min);
  }
}

std::optional<Login> Logins::anonymous(const Origin& origin) const {
  return temporary_name_ ? by_name(*temporary_name_, origin) : std::nullopt;
}

void Logins::add_temporary(Bytes name, Bytes password) {
  temporary_name_ = name;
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
  const bool holds = login && !is_session(*login->token) && user_for(login->user->name, origin);
  return holds ? login : std::nullopt;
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
  if (found == records_.end()) {
    return records_.size() >= most_records ? most_penalty : Duration();
  }
  if (found->second.failures < free_failures) {
    return {};
  }
  return std::min(most_penalty,
                  first_penalty * (int64_t{1} + found->second.failures - free_failures));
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
  if (delays_.size() >= most_trusted) {
    attempt.verdict(std::nullopt);
    return;
  }
  const uint32_t ahead = waiting_[attempt.pair()]++;
  const auto place = std::make_shared<std::list<Timer>::iterator>();
  *place =
      delays_.emplace(delays_.end(), context_.clock, [this, place, attempt = std::move(attempt)] {
        delays_.erase(*place);
        if (--waiting_.at(attempt.pair()) == 0) {
          waiting_.erase(attempt.pair());
        }
        decide(attempt, true);
      });
  (*place)->start(wait * (1 + ahead / waiting_a_penalty));
}

void Logins::decide(Attempt attempt, bool suspect) {
  line_up(std::move(attempt), suspect);
  verify_next();
}

void Logins::line_up(Attempt attempt, bool suspect) {
  const auto user = user_for(attempt.name, attempt.origin);
  if (recognises(attempt)) {
    conclude(attempt, user);
    return;
  }
  // A guess that is plainly wrong is worth a hash only to hide that it is, and only at first. An
  // adapter has no memory to spare for one.
  const bool is_plainly_wrong =
      !user || !user->verified_digest.empty() || user->password.text.empty();
  auto& line = suspect ? suspect_ : trusted_;
  if ((suspect || context_.settings.is_edge) && is_plainly_wrong) {
    conclude(attempt, nullptr);
  } else if (line.size() >= (suspect ? most_suspect : most_trusted)) {
    attempt.verdict(std::nullopt);
  } else {
    line.push_back(std::move(attempt));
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
    if (const Duration wait = penalty(attempt.pair(), free_failures_of_pair);
        was_trusted && wait > 0s) {
      delay(std::move(attempt), wait);
      continue;
    }
    if (was_trusted && penalty(attempt.origin.address, free_failures_of_address) > 0s) {
      line_up(std::move(attempt), true);
      continue;
    }
    verify(std::move(attempt), user);
  }
}

void Logins::verify(Attempt attempt, const std::shared_ptr<User>& user) {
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

void Logins::conclude(const Attempt& attempt, std::shared_ptr<User> user) {
  if (user) {
    records_.erase(attempt.pair());
    attempt.verdict(Login{std::move(user)});
    return;
  }
  const Duration now = context_.clock.uptime();
  for (const std::string& key : {attempt.pair(), attempt.origin.address}) {
    if (records_.size() < most_records || records_.contains(key)) {
      Record& record = records_[key];
      record = {record.failures + 1, now};
    }
  }
  forget_timer_.start_within(1min);
  attempt.verdict(std::nullopt);
}

}  // namespace waybill::engine
