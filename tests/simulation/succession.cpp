#include "simulation/succession.hpp"

#include <deque>

#include "base/text.hpp"
#include "engine/session.hpp"
#include "simulation/model.hpp"
#include "simulation/tenant.hpp"

namespace waybill::simulation {
namespace {

constexpr const char* queue_name = "orders";
constexpr size_t most_owners = 4;

}  // namespace

// One run, with a client that publishes to the one queue and takes from it.
class Succession::Owner : engine::Client::Connection, engine::Session::Outlet {
 public:
  Owner(Succession& all, uint64_t run) : all_(all), run_(run), machine_(run, events_) {
    machine_.limits = all.limits_;
  }

  bool start() {
    const Result<> started = tenant_.start(all_.database_, run_);
    if (!started) {
      // Its successor may have retired a file that it was about to read.
      require(started.error().code == Errc::sync_failed || all_.newest_started_ > run_,
              "a run refuses to start: " + started.error().text);
      return false;
    }
    all_.newest_started_ = std::max(all_.newest_started_, run_);
    const auto queue =
        machine_.host().declare_queue({.name = queue_name, .durable = true}, nullptr, false);
    require(queue.has_value(), "a declaration is refused");
    queue_ = *queue;
    engine::Client::Connection& connection = *this;
    engine::Session::Outlet& outlet = *this;
    client_.emplace(
        machine_.engine().context(), machine_.host(),
        engine::Login{std::make_shared<engine::User>(engine::User{.unrestricted = true})},
        connection);
    session_.emplace(*client_, outlet);
    return true;
  }

  bool is_over() { return !machine_.is_running() || machine_.store().journal().failure(); }

  void publish() {
    const bool is_persistent = !all_.chance_.one_in(3);
    const uint64_t serial = ++all_.last_serial_;
    const std::string body = fmt::format("{} {:{}}", serial, "", 1 + all_.chance_.below(300));
    if (client_->admit(body.size()) != engine::Hindrance::none) {
      return;
    }
    Properties properties;
    properties.set(Property::delivery_mode, is_persistent ? "\2" : "\1");
    const std::string encoded = properties.encode();
    const Message message{{}, queue_name, encoded, body, {}, machine_.clock.now()};
    engine::Publication publication;
    require(publication.take(message) && session_->publish(publication, false),
            "a publish is refused");
    published_.push_back(serial);
    if (is_persistent) {
      await(serial, all_.confirmed_);
    } else {
      transients_.insert(serial);
    }
  }

  // Returns whether the queue had nothing.
  bool take() {
    const auto got = session_->get(*queue_, false);
    if (const uint64_t serial = std::exchange(taken_, 0)) {
      await(serial, all_.removed_);
    }
    return got == engine::Session::Got::nothing;
  }

  void work() {
    fakes::Chance& chance = all_.chance_;
    if (chance.one_in(3)) {
      machine_.turn(Duration(chance.below(chance.one_in(20) ? 1500 : 10)));
    } else if (chance.one_in(2)) {
      constexpr std::array workers{Worker::commit, Worker::read, Worker::upkeep};
      machine_.workers().work(std::to_underlying(chance.pick(workers)));
    } else {
      machine_.workers().finish();
    }
    const storage::Journal& journal = machine_.store().journal();
    for (; !awaited_.empty() && journal.is_synced(awaited_.front().ticket); awaited_.pop_front()) {
      const Awaited& done = awaited_.front();
      require(!done.is_too_late, "a run confirms what it was given after another had started");
      done.record->insert(done.serial);
    }
  }

  // If that ends cleanly, its transient messages are as safe as the rest.
  void hand_over() {
    session_.reset();
    client_.reset();
    machine_.store().keep_transients_on_close();
    if (machine_.stop()) {
      all_.confirmed_.insert(published_.begin(), published_.end());
    }
  }

  void drain() {
    for (int tries = 0; !take(); ++tries) {
      require(tries < 100'000, "the queue never drains");
      machine_.settle();
    }
  }

 private:
  struct Awaited {
    storage::Ticket ticket;
    uint64_t serial;
    std::set<uint64_t>* record;
    bool is_too_late;
  };

  void await(uint64_t serial, std::set<uint64_t>& record) {
    awaited_.push_back(
        {machine_.store().journal().demand_sync(), serial, &record, all_.newest_started_ > run_});
  }

  void deliver_got(const engine::Delivery& delivery, uint64_t /*remaining*/) override {
    const Bytes body = delivery.message.body;
    const uint64_t serial = parse_number<uint64_t>(body.substr(0, body.find(' '))).value_or(0);
    require(serial > 0 && serial <= all_.last_serial_, "a message is invented");
    require(serial > std::exchange(last_taken_, serial), "a message is repeated or out of order");
    require(all_.newest_started_ > run_ || !all_.removed_.contains(serial),
            "a message comes back after its acknowledgement was synced");
    // What a deposed run hands out, its successor has too.
    if (all_.newest_started_ == run_) {
      all_.delivered_.insert(serial);
    }
    taken_ = transients_.contains(serial) ? 0 : serial;
  }

  void resume() override {}
  void synced() override {}
  void burst_ended() override {}
  void deliver(const engine::Consumer& /*to*/, const engine::Delivery& /*what*/) override {}
  void return_unroutable(const Message& /*message*/) override {}
  void cancelled(const engine::Consumer& /*consumer*/) override {}

  Succession& all_;
  const uint64_t run_;
  fakes::NoEvents events_;
  fakes::FakeMachine machine_;
  Tenant tenant_{machine_};
  engine::Queue* queue_ = nullptr;
  std::optional<engine::Client> client_;
  std::optional<engine::Session> session_;
  std::deque<Awaited> awaited_;
  std::vector<uint64_t> published_;
  std::set<uint64_t> transients_;
  uint64_t last_taken_ = 0;
  uint64_t taken_ = 0;  // just now, from the journal
};

Succession::Succession(uint64_t seed, const FakeDatabase::Sabotage& sabotage, bool narrates)
    : chance_(seed), database_(chance_, sabotage), narrates_(narrates) {
  limits_ = {.memory_budget = size_t{4 * kib} << chance_.below(4),
             .segment_size = size_t{2 * kib} << chance_.below(3),
             .block_size = size_t{256} << chance_.below(3),
             .page_entries = size_t{4} << chance_.below(4),
             .changes_between_checkpoints = chance_.between(20, 2000)};
  database_.failure_one_in = chance_.one_in(4) ? 0 : chance_.between(4, 40);
}

Succession::~Succession() = default;

Succession::Owner* Succession::adopt() {
  const uint64_t run = database_.adopt();
  if (narrates_) {
    fmt::print(stderr, "run {} adopts the journal\n", run);
  }
  auto owner = std::make_unique<Owner>(*this, run);
  return owner->start() ? owners_.emplace_back(std::move(owner)).get() : nullptr;
}

void Succession::step() {
  std::erase_if(owners_, [](const auto& owner) { return owner->is_over(); });
  if (owners_.size() > most_owners || (!owners_.empty() && chance_.one_in(400))) {
    owners_.erase(owners_.begin() + chance_.below(owners_.size()));
  }
  if (owners_.empty() || chance_.one_in(100)) {
    adopt();
    return;
  }
  Owner& owner = chance_.one_in(2) ? *owners_.back() : *chance_.pick(owners_);
  if (chance_.one_in(150)) {
    owner.hand_over();
  } else if (chance_.one_in(3)) {
    owner.publish();
  } else if (chance_.one_in(5)) {
    owner.take();
  } else {
    for (uint64_t count = chance_.between(1, 12); count > 0; --count) {
      owner.work();
    }
  }
}

void Succession::run() {
  database_.meanwhile = [this] {
    if (!is_adopting_ && chance_.one_in(150)) {
      is_adopting_ = true;
      adopt();
      is_adopting_ = false;
    }
  };
  for (uint64_t steps = chance_.between(100, 600); steps > 0; --steps) {
    step();
  }
  finish();
}

void Succession::finish() {
  database_.meanwhile = [] {};
  database_.failure_one_in = 0;
  Owner* const last = adopt();
  require(last != nullptr, "the last run cannot start");
  last->drain();
  for (const uint64_t serial : confirmed_) {
    require(delivered_.contains(serial), fmt::format("the confirmed message {} is lost", serial));
  }
}

}  // namespace waybill::simulation
