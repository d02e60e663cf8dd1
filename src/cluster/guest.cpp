#include "cluster/guest.hpp"

#include "base/log.hpp"

namespace waybill::cluster {
namespace {

// When the journal is handed over, consumers get a moment to acknowledge what they have, and the
// link stays until every answer has gone.
constexpr Duration least_stay = 200ms;
constexpr Duration most_stay = 1500ms;

}  // namespace

Guest::Guest(const House& house, net::Stream& stream)
    : Wire(stream, house.engine.context().clock),
      house_(house),
      lobby_{house.engine.context(), house.peers, *this},
      leaving_timer_(lobby_.context.clock, [this] { close_when_idle(); }) {}

Guest::~Guest() {
  clear();
}

void Guest::clear() {
  // What the first gives back must not go to the next.
  for (const auto& [key, stand_in] : lobby_.stand_ins) {
    stand_in->set_congested(true);
  }
  for (const uint64_t key : keys_of(lobby_.stand_ins)) {
    lobby_.stand_ins.at(key)->leave();
  }
  unlink();
  if (inbox_) {
    inbox_.reset();
    house_.listener.left(*this);
  }
}

void Guest::send_away() {
  drop();
  clear();
}

bool Guest::take(Type type, Reader& fields) {
  bool is_taken = true;
  if (lobby_.context.cluster->is_suspended()) [[unlikely]] {
    paused_at_version_ = 0;
    return false;
  }
  if (!inbox_) {
    type == Type::hello ? greet(fields) : fields.fail();
  } else if (type == Type::parcels) {
    is_taken = inbox_->take(fields);
  } else if (type == Type::settlements) {
    take_settlements(fields);
  } else if (type <= Type::open) {
    is_taken = take_for_client(type, fields);
  } else if (type <= Type::cancel) {
    is_taken = take_for_session(type, fields);
  } else {
    house_.listener.take(*this, type, fields);
  }
  paused_at_version_ = lobby_.context.topology_version;
  return is_taken;
}

void Guest::greet(Reader& fields) {
  if (const auto version = fields.read<uint32_t>(); version != link_version) {
    log_error("{} speaks version {} between nodes, and this node speaks {}", stream().peer().text(),
              version, link_version);
    drop();
    return;
  }
  run_ = fields.read<Run>();
  home_ = fields.read<Home>();
  const Holder other{run_, std::string(fields.text()), std::string(fields.text())};
  if (house_.surroundings.view().is_over(run_)) {
    drop();
    return;
  }
  const Holder& self = house_.surroundings.self();
  inbox_.emplace(lobby_.context, house_.senders, Senders::key_of(home_, run_),
                 describe_node(other, self));
  frame(Type::welcome).values(self.run);
  house_.listener.greeted(*this);
}

void Guest::admit(uint64_t key, Reader& fields) {
  const Bytes name = fields.text();
  const auto user = house_.engine.users().find(name);
  engine::VirtualHost* host = house_.engine.find_host(fields.text());
  if (user && host != nullptr) {
    lobby_.stand_ins.try_emplace(
        key, std::make_unique<StandIn>(lobby_, key, *host, engine::Login{user}));
  } else {
    frame(Type::expelled)
        .values(key)
        .error({Errc::forced, fmt::format("user '{}' or its vhost is deleted", name)});
  }
}

bool Guest::take_for_client(Type type, Reader& fields) {
  const uint64_t key = fields.id();
  StandIn* stand_in = find_in(lobby_.stand_ins, key);
  if (type == Type::enter) {
    admit(key, fields);
  } else if (stand_in == nullptr) {
    return true;  // it has been expelled
  } else if (type == Type::leave) {
    stand_in->leave();
  } else if (type == Type::congestion) {
    stand_in->set_congested(fields.flag());
  } else if (type == Type::name) {
    stand_in->take_name(fields);
  } else if (type == Type::secure) {
    stand_in->secure(fields.id());
  } else if (type == Type::open) {
    const uint64_t session = fields.id();
    stand_in->open(session, fields.read<uint16_t>());
  } else {
    const Bytes question = fields.rest();
    if (names_queue(fields.read<Request>()) && !knows_queue(fields.id())) {
      return false;
    }
    stand_in->take_question(question);
  }
  return true;
}

bool Guest::take_for_session(Type type, Reader& fields) {
  const uint64_t queue = type == Type::subscribe ? fields.id() : 0;
  if (!knows_queue(queue)) {
    return false;
  }
  Mirror* mirror = find_in(lobby_.mirrors, fields.id());
  if (mirror == nullptr) {
    return true;
  }
  if (type == Type::close) {
    mirror->owner().close(mirror->id(), fields.flag());
  } else if (type == Type::window) {
    mirror->session().set_window(fields.read<uint32_t>());
  } else if (type == Type::credit) {
    mirror->take_credit(fields);
  } else if (type == Type::cancel) {
    mirror->owner().cancel(*mirror, fields.text());
  } else {
    std::ignore = mirror->subscribe(find_in(lobby_.context.queues, queue), fields, true);
  }
  return true;
}

void Guest::take_settlements(Reader& fields) {
  while (!fields.at_end()) {
    const auto settlement = fields.read<Settlement>();
    if (Mirror* mirror = find_in(lobby_.mirrors, settlement.session)) {
      mirror->settle(settlement);
    }
  }
}

bool Guest::sent() {
  const bool relieves =
      !lobby_.crowded_out.empty() && stream().unsent() < Lobby::congested_size / 2;
  while (relieves && !lobby_.crowded_out.empty()) {
    lobby_.crowded_out.front().relieve();
  }
  return relieves;
}

void Guest::end_turn() {
  if (inbox_) {
    inbox_->acknowledge(*this);
  }
  if (stream().is_paused() && !lobby_.context.cluster->is_suspended() &&
      paused_at_version_ != lobby_.context.topology_version) {
    stream().resume();
  }
}

void Guest::stop() {
  if (!leaving_timer_.running()) {
    frame(Type::leaving);
    leaving_since_ = lobby_.context.clock.uptime();
    leaving_timer_.start(20ms);
  }
}

void Guest::close_when_idle() {
  const Duration stay = lobby_.context.clock.uptime() - leaving_since_;
  const bool owes_nothing = (!inbox_ || inbox_->owes_nothing()) &&
                            std::ranges::all_of(lobby_.stand_ins, [](const auto& item) {
                              return item.second->owes_nothing();
                            });
  const bool has_unsettled = std::ranges::any_of(
      lobby_.mirrors, [](const auto& item) { return item.second->session().unacknowledged() > 0; });
  if (stay >= most_stay || (owes_nothing && (!has_unsettled || stay >= least_stay))) {
    stream().close();
  } else {
    leaving_timer_.start(5ms);
  }
}

}  // namespace waybill::cluster
