#include "protocols/mqtt/wills.hpp"

#include "base/log.hpp"
#include "base/random.hpp"
#include "protocols/mqtt/notes.hpp"

namespace waybill::mqtt {
namespace {

constexpr Bytes prefix = "mqtt-will";
constexpr Duration retry_delay = 20ms;
// The time of day may jump, and timers do not follow it.
constexpr Duration longest_will_sleep = 1h;

std::string ledger_key(Bytes key) {
  return std::string(prefix).append(key);
}

// Publishes in the name of a client that has gone, with its user's present rights.
class Executor final : engine::Client::Connection, engine::Session::Outlet {
 public:
  Executor(engine::Context& context, engine::VirtualHost& host, engine::Login login)
      : client(context, host, std::move(login), *this), session(client, *this) {}

  engine::Client client;
  engine::Session session;

 private:
  void resume() override {}
  void synced() override {}
  void burst_ended() override {}
  void deliver(const engine::Consumer& /*to*/, const engine::Delivery& /*delivery*/) override {}
  void deliver_got(const engine::Delivery& /*delivery*/, uint64_t /*remaining*/) override {}
  void return_unroutable(const Message& /*message*/) override {}
  void cancelled(const engine::Consumer& /*consumer*/) override {}
};

}  // namespace

void Wills::start() {
  std::vector<std::string> keys;
  for (const auto& [key, note] : engine_.context().ledger.under(prefix)) {
    keys.push_back(key.substr(prefix.size()));
  }
  for (const std::string& key : keys) {
    arm(key);
  }
}

bool Wills::lodge(Bytes key, Bytes user, const Connect& connect) {
  engine::Ledger& ledger = engine_.context().ledger;
  // Another user has taken the id of a session that has ended, and has no say over its will.
  if (const Table last(ledger.find(ledger_key(key))); !last.empty() && last.text("user") != user) {
    arm(key, 0);
  }
  // One that is due is no longer its client's to withdraw, so it waits on under another name.
  if (overdue_.contains(key)) {
    const std::string orphan = std::string(key) + random_token();
    ledger.put(ledger_key(orphan), std::string(ledger.find(ledger_key(key))));
    publish_when_due(orphan);
  }
  const bool had_one = withdraw(key);
  if (!connect.will) {
    return had_one;
  }
  const Post& will = *connect.will;
  // With no session expiry at all, the delay that was asked for holds, as it does in Mosquitto.
  ledger.put(ledger_key(key),
             TableWriter()
                 .text("user", user)
                 .integer("session_expiry", connect.session_expiry_s.value_or(never_expires))
                 .integer("qos", will.qos)
                 .flag("retain", will.retain)
                 .text("topic", will.topic)
                 .text("properties", will.properties)
                 .text("payload", will.payload)
                 .bytes());
  return true;
}

bool Wills::withdraw(Bytes key) {
  engine::Ledger& ledger = engine_.context().ledger;
  const std::string name = ledger_key(key);
  const bool had_one = !ledger.find(name).empty();
  ledger.erase(name);
  overdue_.erase(std::string(key));
  timers_.erase(key);
  return had_one;
}

void Wills::arm(Bytes key, std::optional<uint32_t> session_expiry_s) {
  engine::Context& context = engine_.context();
  const Table will(context.ledger.find(ledger_key(key)));
  if (will.empty()) {
    return;
  }
  if (!will.find("due") || session_expiry_s) {
    const std::chrono::seconds delay(
        std::min<int64_t>(find_number(will.text("properties"), Tag::will_delay).value_or(0),
                          session_expiry_s.value_or(will.integer("session_expiry"))));
    const Time due = context.clock.now() + delay;
    context.ledger.put(ledger_key(key),
                       TableWriter(will, {"due"}).integer("due", milliseconds_of(due)).bytes());
  }
  publish_when_due(std::string(key));
}

void Wills::publish_when_due(const std::string& key) {
  engine::Context& context = engine_.context();
  if (context.stopping) {  // it reaches more subscribers after the next start
    return;
  }
  const storage::Journal::Group together(context.store.journal());
  const Table will(context.ledger.find(ledger_key(key)));
  const Duration wait = Time(Duration(will.integer("due"))) - context.clock.now();
  if (wait <= 0ms && publish(key, will)) {
    withdraw(key);
    return;
  }
  if (wait <= 0ms) {
    overdue_.insert(key);
  }
  auto& timer = timers_[key];
  if (!timer) {
    timer = std::make_unique<Timer>(context.clock, [this, key] {
      publish_when_due(std::string(key));  // a copy, since the timer may go
    });
  }
  timer->start(wait > 0ms ? std::min(wait, longest_will_sleep) : retry_delay);
}

void Wills::publish_overdue() {
  if (engine_.context().retained.is_loaded()) {
    for (const std::string& key : std::exchange(overdue_, {})) {
      publish_when_due(key);
    }
  }
}

bool Wills::publish(Bytes key, Table will) {
  const ClientKey client(key);
  engine::VirtualHost* host = engine_.find_host(client.host);
  const auto user = engine_.users().find(will.text("user"));
  if (host == nullptr || user == nullptr) {
    return true;
  }
  Executor executor(engine_.context(), *host, {user});
  if (executor.client.admit(will.bytes().size()) != engine::Hindrance::none) {
    return false;
  }
  Checked<> outcome = publisher_.take(
      {will.text("topic"), will.text("properties"), will.text("payload"),
       static_cast<uint8_t>(will.integer("qos")), will.flag("retain")},
      executor.client,
      host->find_queue(std::string(engine::session_queue_prefix).append(client.id)));
  if (outcome) {
    const auto published = publisher_.publish(executor.session);
    if (published) {
      return !published->waits;
    }
    outcome = refusal(published.error());
  }
  log_warning("the will of MQTT client '{}' is not published: {}", client.id, outcome.error().text);
  return true;
}

void Wills::drop_host(Bytes host) {
  std::vector<std::string> keys;
  for (const auto& [key, note] : engine_.context().ledger.under(prefix)) {
    if (ClientKey(Bytes(key).substr(prefix.size())).host == host) {
      keys.push_back(key.substr(prefix.size()));
    }
  }
  for (const std::string& key : keys) {
    withdraw(key);
  }
}

}  // namespace waybill::mqtt
