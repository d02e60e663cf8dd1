#include "api/peers.hpp"

#include "api/relay.hpp"

namespace waybill::api {
namespace {

using engine::Home;

constexpr Duration tick = 100ms;
// A lease runs out and its journals are adopted within this.
constexpr Duration change_of_hands = 6s;

}  // namespace

std::string Peers::Peer::label() const {
  return home == Home::none ? "node " + node : fmt::format("journal {}", std::to_underlying(home));
}

Peers::Peers(Server& server, cluster::Member& member, membership::Administration& administration)
    : server_(server),
      member_(member),
      administration_(administration),
      clock_(server.engine().context().clock),
      patience_timer_(clock_, [this] { give_up_on_the_late(); }) {}

size_t Peers::journal_count() const {
  return server_.engine().context().settings.membership.value().home_count;
}

Peers::Peer Peers::journal(Home home) const {
  const std::vector<cluster::Holder>& homes = administration_.view().homes;
  if (home == Home::main) {
    return {home, administration_.self().run, administration_.self().node};
  }
  const size_t number = std::to_underlying(home);
  return number < homes.size() ? Peer{home, homes[number].run, homes[number].node} : Peer{home};
}

std::vector<Peers::Peer> Peers::all(Among among) const {
  const size_t journals = among == Among::clients ? 1 : journal_count();
  std::vector<Peer> peers;
  peers.reserve(journals);
  for (size_t number = 0; number < journals; ++number) {
    peers.push_back(journal(static_cast<Home>(number)));
  }
  if (among != Among::journals) {
    for (const cluster::Holder& front : administration_.view().fronts) {
      peers.push_back({Home::none, front.run, front.node});
    }
  }
  return peers;
}

void Peers::ask(const Peer& peer, std::string question, Duration patience, Done done) {
  const uint64_t number = await(patience, std::move(done));
  const auto take = [this, number](Result<std::string> answer) {
    settle(number, answer ? std::optional(read_answer(std::move(*answer))) : std::nullopt);
  };
  if (peer.home == Home::main) {
    server_.later(
        [this, question = std::move(question), take] { answer_question(server_, question, take); });
  } else if (peer.run == engine::Run{}) {
    server_.later([this, number] { settle(number, std::nullopt); });
  } else {
    member_.inquire(peer.run, std::move(question), take);
  }
}

uint64_t Peers::await(Duration patience, Done done) {
  awaited_[++last_number_] = {clock_.uptime() + patience, std::move(done)};
  patience_timer_.start_within(tick);
  return last_number_;
}

void Peers::settle(uint64_t number, std::optional<net::HttpResponse> answer) {
  if (const auto awaited = awaited_.extract(number)) {
    awaited.mapped().done(std::move(answer));
  }
}

void Peers::give_up_on_the_late() {
  for (const uint64_t number : keys_of(awaited_)) {
    if (const auto one = awaited_.find(number);
        one != awaited_.end() && one->second.deadline <= clock_.uptime()) {
      settle(number, std::nullopt);
    }
  }
  if (!awaited_.empty()) {
    patience_timer_.start_within(tick);
  }
}

void Peers::reach(Home home, std::function<void(std::optional<Peer>)> done) {
  try_to_reach(home, clock_.uptime() + change_of_hands, std::move(done));
}

// With an empty question, since a real one that got no answer may have been carried out.
void Peers::try_to_reach(Home home, Duration deadline,
                         std::function<void(std::optional<Peer>)> done) {
  const Peer peer = journal(home);
  ask(peer, "", deadline - clock_.uptime(),
      [this, peer, deadline, done = std::move(done)](const auto& answer) {
        if (answer || clock_.uptime() + 2 * tick >= deadline) {
          done(answer ? std::optional(peer) : std::nullopt);
        } else {
          await(tick, [this, home = peer.home, deadline, done](const auto& /*nothing*/) {
            try_to_reach(home, deadline, done);
          });
        }
      });
}

}  // namespace waybill::api
