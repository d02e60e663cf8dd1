#include "membership/steward.hpp"

#include "base/log.hpp"
#include "membership/allotment.hpp"

namespace waybill::membership {
namespace {

constexpr Duration usual_pause = 200ms;
constexpr Duration brief_pause = 20ms;  // while journals are on their way
// So that the answer to whoever retires a node can still leave through it.
constexpr Duration retire_delay = 500ms;
// A node may be why a journal has failed, and would get it back at once.
constexpr Duration wariness_after_trouble = 10min;
// One may have been on its way when its process was killed.
constexpr int renewals_that_prove_life = 2;

}  // namespace

Steward::Steward(net::Loop& loop, Settings settings, postgres::Database::Address database,
                 Hooks hooks)
    : clock_(loop.clock()),
      settings_(std::move(settings)),
      database_(std::move(database)),
      hooks_(std::move(hooks)),
      register_(std::make_shared<Register>(settings_, database_)),
      office_reader_(loop, office_),
      household_(hooks_.house),
      round_timer_(clock_, [this] { tls_ ? begin_round() : prepare(); }),
      review_timer_(clock_, [this] { review_life(); }),
      retire_timer_(clock_, [this] { stop(); }),
      thread_(loop, "steward") {
  round_timer_.start(0ms);
}

Steward::~Steward() {
  register_->interrupt();
}

void Steward::prepare() {
  is_in_round_ = true;
  thread_.run([book = register_] { return book->prepare(); },
              [this](const Result<Register::Introduction>& introduction) {
                is_in_round_ = false;
                if (!introduction && introduction.error().code == Errc::io) {
                  note_trouble(introduction.error().text);
                  round_timer_.start(usual_pause);
                } else if (!introduction) {
                  stop_for(introduction.error());
                } else if (auto introduced = introduce(*introduction); !introduced) {
                  stop_for(std::move(introduced.error()));
                } else {
                  begin_round();
                }
              });
}

Result<> Steward::introduce(const Register::Introduction& introduction) {
  auto tls = net::MutualTls::derive(introduction.secret);
  WAYBILL_TRY(tls);
  const std::string& host = settings_.host.empty() ? introduction.own_host : settings_.host;
  const uint16_t port = settings_.public_port != 0 ? settings_.public_port : settings_.port;
  address_ = net::Address{host, port}.text();
  const bool is_numeric = net::is_loopback(host).has_value();
  const std::string usual_bind = is_numeric ? host : "0.0.0.0";
  return hooks_.open_port({settings_.bind.empty() ? usual_bind : settings_.bind, settings_.port},
                          tls_.emplace(std::move(*tls)));
}

void Steward::hurry() {
  review_life();
  if (is_in_round_) {
    is_hurried_ = true;
  } else {
    round_timer_.start(0ms);
  }
}

void Steward::order(Deed deed, std::function<void(Result<>)> done) {
  orders_.push_back({std::move(deed), std::move(done)});
  hurry();
}

void Steward::begin_round() {
  is_in_round_ = true;
  const std::vector<Order> orders = std::exchange(orders_, {});
  std::vector<Deed> ordered(orders.size());
  std::ranges::transform(orders, ordered.begin(), &Order::deed);
  const std::vector<Deed> deeds = decide();
  const std::string joining_at = may_join() ? address_ : "";
  const auto work = [book = register_, deeds, ordered, joining_at] {
    Findings findings;
    for (const Deed& deed : ordered) {
      findings.outcomes.push_back(deed(*book));
    }
    // One journal that cannot be had must not keep this node from the others.
    for (const Deed& deed : deeds) {
      if (const Result<> done = deed(*book); !done) {
        findings.setback = done.error().text;
      }
    }
    const Result<Run> life = joining_at.empty() ? Run{} : book->join(joining_at);
    findings.joined = life.value_or(Run{});
    findings.bulletin = life ? book->look() : std::unexpected(life.error());
    return findings;
  };
  thread_.run(work, [this, orders, was_idle = deeds.empty()](Findings findings) {
    end_round(orders, std::move(findings));
    const bool has_news = !decide().empty() && was_idle;
    if (std::exchange(is_hurried_, false) || has_news) {
      round_timer_.start(0ms);
    } else {
      round_timer_.start(is_fresh_ && !is_settled() ? brief_pause : usual_pause);
    }
    hooks_.round_ended();
  });
}

void Steward::end_round(const std::vector<Order>& orders, Findings findings) {
  is_in_round_ = false;
  is_fresh_ = findings.bulletin.has_value();
  if (is_fresh_) {
    bulletin_ = std::make_shared<Bulletin>(std::move(*findings.bulletin));
  } else {
    note_trouble(findings.bulletin.error().text);
  }
  if (std::exchange(setback_, findings.setback) != findings.setback && !setback_.empty()) {
    log_warning("a change to the cluster has to wait for {}", setback_);
  }
  if (findings.joined != Run{}) {
    begin_life(findings.joined);
  } else if (is_fresh_ && !lease_) {
    watch_rival();
  }
  household_.tell(bulletin_);
  for (size_t i = 0; i < orders.size(); ++i) {
    orders[i].done(std::move(findings.outcomes[i]));
  }
}

void Steward::note_trouble(const std::string& trouble) {
  // Whoever has this node's name could not renew its lease either.
  join_grace_end_ = clock_.uptime() + settings_.lease;
  if (trouble != bulletin_->status.database.trouble) {
    if (!lease_) {  // which says so itself
      log_warning("waiting for {}", trouble);
    }
    auto stale = std::make_shared<Bulletin>(*bulletin_);
    stale->status.database.trouble = trouble;
    bulletin_ = std::move(stale);
  }
}

void Steward::watch_rival() {
  const NodeStatus* node = bulletin_->find_node(settings_.node);
  if (node == nullptr || node->state != NodeState::running) {
    return;
  }
  const Duration reach = node->age + node->lease_left;
  if (node->run != rival_.run) {
    log_info("waiting for the lease of the name '{}' to run out", node->name);
    rival_ = {node->run, reach};
  } else if (reach > std::exchange(rival_.reach, reach) + 2ms &&  // each part is rounded
             ++rival_.renewals == renewals_that_prove_life) {
    stop_for({Errc::resource_locked,
              fmt::format("the node '{}' is running already, at {}; give this one another name "
                          "with --node or cluster.node",
                          node->name, node->address)});
  }
}

bool Steward::may_join() const {
  const NodeStatus* node = bulletin_->find_node(settings_.node);
  const bool is_free = node == nullptr || !node->is_alive() ||
                       (node->lease_left < 0ms && clock_.uptime() >= join_grace_end_);
  return is_fresh_ && is_free && !lease_ && !stopping_since_ && household_.is_empty();
}

void Steward::begin_life(Run life) {
  lease_ = std::make_shared<Lease>(settings_, database_, life);
  is_housed_ = false;
  log_info("joined the cluster as '{}', at {}", settings_.node, address_);
  for (const NodeStatus& node : bulletin_->status.nodes) {
    if (node.is_alive() && node.address == address_ && node.name != settings_.node) {
      log_warning("the node '{}' has that address too; set cluster.host", node.name);
    }
  }
}

void Steward::end_life() {
  household_.drop_all();
  if (lease_) {
    std::exchange(lease_, nullptr)->end();
  }
}

// It does not depend on the rounds, which stall when the database does.
void Steward::review_life() {
  household_.tidy();
  if (!household_.front_trouble().empty() && !stopping_since_) {
    stop_for({Errc::io, household_.front_trouble()});
  }
  if (!stopping_since_ || has_ended_) {
    return;
  }
  if (lease_ && !lease_->is_held() && clock_.uptime() > *stopping_since_ + settings_.lease) {
    end_life();
    stop_for({Errc::io,
              "stopped without a handover, since the database is out of reach; other nodes "
              "recover all that was confirmed"});
  }
  if (!lease_ && household_.is_empty()) {
    has_ended_ = true;
    hooks_.ended(result_);
  }
  review_timer_.start(usual_pause);
}

std::vector<Deed> Steward::decide() {
  review_life();
  if (!is_fresh_ || !lease_) {
    return {};
  }
  const Run life = lease_->life();
  const NodeStatus* self = bulletin_->find_life(life);
  if (self == nullptr) {
    if (!stopping_since_) {
      log_warning("the others have taken this node for dead, so it drops its clients and rejoins");
    }
    end_life();
    review_life();
    return {};
  }
  if (!std::exchange(is_housed_, true) && !stopping_since_) {
    household_.move_in(
        {.membership = {Home::none, life, static_cast<uint8_t>(bulletin_->holdings.size())},
         .self = {life, settings_.node, address_},
         .database = database_,
         .lease = lease_,
         .tls = tls_->client,
         .office = office_,
         .steward = this},
        bulletin_);
  }
  if (stopping_since_ && household_.is_empty()) {
    return {[life](Register& book) { return book.leave(life); }};
  }
  std::vector<Deed> deeds;
  household_.follow(bulletin_, deeds);
  if (self->state == NodeState::retiring) {
    if (!std::exchange(is_retiring_, true)) {
      retire_timer_.start(retire_delay);
    }
  } else if (!stopping_since_) {
    tend_cluster(deeds);
  } else if (self->state == NodeState::running) {
    deeds.emplace_back([life](Register& book) { return book.announce_stop(life); });
  }
  return deeds;
}

void Steward::tend_cluster(std::vector<Deed>& deeds) const {
  const Status& status = bulletin_->status;
  const std::string& name = settings_.node;
  const Run life = lease_->life();
  for (const NodeStatus& node : status.nodes) {
    if (node.is_alive() && node.lease_left < 0ms && node.run != life &&
        lease_->may_judge_others()) {
      deeds.emplace_back([node](Register& book) {
        log_warning("the lease of the node '{}' has run out", node.name);
        return book.declare_dead(node.run);
      });
    }
  }
  // What keeps the front from opening would fail every journal too.
  if (household_.front() == nullptr || household_.front()->phase() != Tenant::Phase::running) {
    return;
  }
  for (size_t number = 0; number < status.journals.size(); ++number) {
    const JournalStatus& journal = status.journals[number];
    const Holding& holding = bulletin_->holdings[number];
    if (journal.node.empty() && journal.wish == name && holding.rest_left <= 0ms) {
      deeds.emplace_back([number, from = holding.holder, life](Register& book) {
        return book.take(number, from, life);
      });
    }
  }
  std::vector<Move> moves;
  if (claims_main_ && status.journals.front().node != name &&
      status.journals.front().wish != name) {
    moves.push_back({0, name});
  } else if (settings_.rebalances && is_calm()) {
    moves = even_out(*bulletin_);
  }
  for (const Move& move : moves) {
    if (move.node == name) {
      deeds.emplace_back([move](Register& book) { return book.wish(move.journal, move.node); });
    }
  }
}

bool Steward::is_settled() const {
  const Status& status = bulletin_->status;
  for (size_t number = 0; number < status.journals.size(); ++number) {
    const JournalStatus& journal = status.journals[number];
    if ((!journal.is_running || !journal.wish.empty()) &&
        bulletin_->holdings[number].rest_left <= 0ms) {
      return false;
    }
  }
  return std::ranges::none_of(status.nodes, [](const NodeStatus& node) {
    return node.is_alive() && node.lease_left < usual_pause;
  });
}

// A node that fails soon after each start gets nothing.
bool Steward::is_calm() const {
  return is_settled() && bulletin_->find_life(lease_->life())->age >= settings_.lease &&
         std::ranges::all_of(bulletin_->holdings, [](const Holding& holding) {
           return holding.rest_left < -wariness_after_trouble;
         });
}

void Steward::stop() {
  if (!stopping_since_) {
    stopping_since_ = clock_.uptime();
    household_.begin_stop();
    hooks_.stopping();
    hurry();
  }
}

void Steward::stop_for(Error error) {
  if (result_) {
    result_ = std::unexpected(std::move(error));
  }
  stop();
}

std::string_view Steward::unreadiness() const {
  if (stopping_since_ || is_retiring_) {
    return "it is stopping";
  }
  if (!lease_) {
    return "it has not joined the cluster";
  }
  if (!lease_->is_held()) {
    return "it cannot renew its lease in the database";
  }
  const Tenant* front = household_.front();
  return front != nullptr && front->is_ready() ? "" : "it does not have the definitions";
}

}  // namespace waybill::membership
