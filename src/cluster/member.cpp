#include "cluster/member.hpp"

#include "cluster/chair.hpp"
#include "cluster/dispatch.hpp"
#include "cluster/replica.hpp"
#include "cluster/reports.hpp"
#include "cluster/requests.hpp"
#include "cluster/sweeper.hpp"

namespace waybill::cluster {
namespace {

constexpr Duration look_interval = 50ms;
constexpr Duration report_interval = 1s;

// The peers come first, since the port's other half works with them.
struct Neighbours {
  Peers peers;
};

class Participant final : public Member,
                          Neighbours,
                          public Requests,
                          Peer::Listener,
                          Guest::Listener {
 public:
  Participant(engine::Engine& engine, Surroundings& surroundings)
      : Requests(engine.context(), peers),
        engine_(engine),
        surroundings_(surroundings),
        dispatch_(context_, peers),
        senders_(context_.ledger),
        reporter_(context_),
        sweeper_(context_),
        look_timer_(context_.clock, [this] { look_around(); }),
        report_timer_(context_.clock, [this] { keep_house(); }) {
    peers.resize(context_.settings.membership.value().home_count);
    for (size_t number = 0; number < peers.size(); ++number) {
      if (const auto home = static_cast<Home>(number); home != context_.home()) {
        Peer::Listener& listener = *this;
        peers[number] = std::make_unique<Peer>(context_, surroundings, home, listener);
      }
    }
    if (context_.is_follower()) {
      replica_ = std::make_unique<Replica>(engine, *peers.front());
    } else {
      chair_ = std::make_unique<Chair>(engine, surroundings);
    }
    context_.cluster = this;
  }

  ~Participant() override { context_.cluster = nullptr; }

  void start() override {
    is_started_ = true;
    look_around();
    report_timer_.start(report_interval);
  }

  std::unique_ptr<net::Protocol> accept(net::Stream& stream) override {
    auto guest = std::make_unique<Guest>(
        Guest::House{engine_, surroundings_, peers, senders_, *this}, stream);
    guests_.push_back(*guest);
    return guest;
  }

  bool end_turn() override {
    bool has_work = review_lease();
    see_to_callers();
    if (replica_ && surroundings_.is_leased()) {
      replica_->tell_main();
    }
    has_work |= chair_ && chair_->herald().end_turn();
    for (Guest& guest : guests_) {
      guest.end_turn();
    }
    for_each_peer(&Peer::end_turn);
    context_.store.journal().flush();
    return has_work || (!context_.active_queues.empty() && context_.is_flowing());
  }

  bool is_ready() const override { return !is_suspended_; }
  bool is_drained() const override {
    return std::ranges::all_of(peers,
                               [](const auto& peer) { return !peer || peer->outbox().is_empty(); });
  }

  void inquire(Run whom, std::string question, Reply done) override {
    chair_->inquire(whom, question, std::move(done));
  }
  void refresh(std::function<void()> done) override { chair_->refresh(std::move(done)); }

 private:
  bool is_suspended() const override { return is_suspended_; }

  storage::QueueIndex* find_index(storage::IndexId id) override {
    const auto found = std::ranges::find_if(
        peers, [&](const auto& peer) { return peer && peer->outbox().index().id() == id; });
    return found != peers.end() ? &(*found)->outbox().index() : nullptr;
  }

  void share(const storage::Catalog::Change& change) override { chair_->herald().share(change); }
  Home choose_home(const engine::QueueDeclaration& declaration, const Client* client) override {
    return chair_ ? chair_->choose_home(declaration, client) : Home::main;
  }
  void queue_ended(const Queue& queue, Bytes user) override {
    replica_->queue_ended(queue.id(), user);
  }
  void allow_resend(Bytes keys) override { dispatch_.withdraw(keys); }
  engine::Promise definitions_everywhere() override {
    return chair_ ? chair_->herald().promise() : replica_->promise();
  }
  engine::Homes forward(const engine::Publication& publication, const engine::Targets& queues,
                        const Event& cause, const Placing& placing) override {
    return dispatch_.forward(publication, queues, cause, placing);
  }

  void linked(Peer& peer) override {
    if (peer.home() == Home::main) {
      replica_->linked();
      reporter_.start_again();
      ++main_link_;
    }
    resubscribe(peer.home());
  }
  void lost(Peer& peer) override { lose_stand_ins(peer.home()); }
  void read_ended() override { end_burst(); }

  void take(Peer& peer, Type type, Reader& fields) override {
    if (type < Type::snapshot) [[likely]] {
      take_for_client(peer.home(), type, fields);
    } else if (type == Type::refresh) {
      report(fields.id());
    } else if (type == Type::inquiry) {
      answer_inquiry(fields);
    } else {
      replica_->take(type, fields);
    }
  }

  void greeted(Guest& guest) override {
    // Its earlier link may not have been seen to end, and holds its messages and exclusive places.
    send_away_if([&](const Guest& other) {
      return &other != &guest && other.run() != Run{} &&
             (other.run() == guest.run() ||
              (guest.home() != Home::none && other.home() == guest.home() &&
               other.run() < guest.run()));
    });
    if (chair_) {
      chair_->greet(guest);
    }
  }
  void left(Guest& guest) override {
    if (chair_) {
      chair_->forget(guest);
    }
  }
  void take(Guest& guest, Type type, Reader& fields) override {
    chair_ ? chair_->take(guest, type, fields) : fields.fail();
  }

  template <typename... Arguments>
  void for_each_peer(void (Peer::*visit)(const Arguments&...), const Arguments&... arguments) {
    for (const auto& peer : peers) {
      if (peer) {
        ((*peer).*visit)(arguments...);
      }
    }
  }

  void send_away_if(const std::function<bool(const Guest&)>& is_unwanted) {
    for (auto next = guests_.begin(); next != guests_.end();) {
      if (Guest& guest = *next++; is_unwanted(guest)) {
        guest.send_away();
      }
    }
  }

  // Returns whether that has changed. Safety does not rest on this, but on the journal's fence.
  bool review_lease() {
    const bool is_suspended =
        !is_started_ || !surroundings_.is_leased() || (replica_ && !replica_->has_definitions());
    return std::exchange(is_suspended_, is_suspended) != is_suspended;
  }

  void look_around() {
    review_lease();
    const View view = surroundings_.view();
    send_away_if(
        [&](const Guest& guest) { return guest.run() != Run{} && view.is_over(guest.run()); });
    for_each_peer(&Peer::review, view);
    if (chair_ && context_.is_flowing()) {
      chair_->remove_queues_of_the_dead(view);
    }
    look_timer_.start(look_interval);
  }

  void keep_house() {
    if (context_.home() != Home::none && context_.is_flowing()) {
      look_around();
      senders_.forget_fronts_that_are_over(surroundings_.view());
      sweeper_.look();
    }
    if (context_.home() != Home::none && replica_) {
      report(0);
    }
    report_timer_.start(report_interval);
  }

  void report(uint64_t number) {
    if (Peer& main = *peers.front(); main.is_linked()) {
      Frame frame = main.frame(Type::report);
      reporter_.write(frame.values(number));
    }
  }

  void answer_inquiry(Reader& fields) {
    const auto reply = [this, is_alive = std::weak_ptr(life_), link = main_link_,
                        number = fields.id()](const Result<std::string>& answer) {
      if (!is_alive.expired() && link == main_link_ && peers.front()->is_linked()) {
        Frame frame = peers.front()->frame(Type::reply);
        frame.values(number, answer.has_value());
        answer ? frame.raw(*answer) : frame.error(answer.error());
      }
    };
    if (answerer) {
      answerer(fields.rest(), reply);
    } else {
      reply(fail(Errc::io, "that part of the cluster is starting"));
    }
  }

  engine::Engine& engine_;
  Surroundings& surroundings_;
  Dispatch dispatch_;
  Senders senders_;
  Reporter reporter_;
  Sweeper sweeper_;
  std::unique_ptr<Chair> chair_;      // on the main engine
  std::unique_ptr<Replica> replica_;  // on the others
  List<Guest> guests_;
  const std::shared_ptr<bool> life_ = std::make_shared<bool>();
  uint64_t main_link_ = 0;  // counts them
  Timer look_timer_;
  Timer report_timer_;
  bool is_started_ = false;
  bool is_suspended_ = true;
};

}  // namespace

std::unique_ptr<Member> Member::make(engine::Engine& engine, Surroundings& surroundings) {
  return std::make_unique<Participant>(engine, surroundings);
}

}  // namespace waybill::cluster
