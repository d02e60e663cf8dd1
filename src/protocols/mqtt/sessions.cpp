#include "protocols/mqtt/sessions.hpp"

#include "base/log.hpp"

namespace waybill::mqtt {

Sessions::Sessions(engine::Engine& engine, const Settings& settings, Wills& wills)
    : engine_(engine), settings_(settings), wills_(wills) {
  context().keeper = this;
}

Sessions::~Sessions() {
  context().keeper = nullptr;
}

void Sessions::start() {
  // A copy, since restoring changes some.
  const auto stored = context().ledger.under(Notes::prefix);
  for (const auto& [key, note] : engine::Ledger::Notes(stored.begin(), stored.end())) {
    restore(key, note);
  }
  for (const auto& [name, host] : engine_.hosts()) {
    clear_strays(*host);
  }
  for_each([](Session& session) {
    session.can_be_resumed() ? session.review_access() : session.end({});
  });
}

void Sessions::restore(Bytes key, Bytes note) {
  const ClientKey client(key.substr(Notes::prefix.size()));
  const std::string client_key = ClientKey::of(client.host, client.id);
  const auto kind = static_cast<Notes::Kind>(client.rest[0]);
  if (kind == Notes::Kind::session) {
    engine::VirtualHost* host = engine_.find_host(client.host);
    if (auto user = engine_.users().find(Table(note).text("user")); user && host != nullptr) {
      add(client_key, *host, std::move(user), true);
    }
  }
  if (Session* session = find_in(sessions_, Bytes(client_key))) {
    session->restore(kind, client.rest.substr(1), note);
  } else {
    context().ledger.erase(key);
  }
}

// A queue with no session is left by a crash, or comes from another broker's definitions.
void Sessions::clear_strays(engine::VirtualHost& host) {
  std::vector<engine::Queue*> strays;
  for (const auto& [name, queue] : host.queues()) {
    const bool has_session =
        name.starts_with(engine::session_queue_prefix) &&
        sessions_.contains(
            ClientKey::of(host.name(), Bytes(name).substr(engine::session_queue_prefix.size())));
    if (queue->is_kept() && !has_session && !member_counts_.contains(queue.get())) {
      strays.push_back(queue.get());
    }
  }
  for (engine::Queue* queue : strays) {
    if (queue->count_all() == 0 || !queue->is_durable() ||
        queue->name().starts_with(engine::group_queue_prefix)) {
      host.remove(*queue, {});
      continue;
    }
    log_warning("{} has messages but no MQTT session; move them, or delete it", queue->describe());
    while (!queue->incoming.empty()) {
      const engine::Binding& binding = queue->incoming.front();
      const std::array<std::string, 3> parts{binding.source.name(), binding.key, binding.arguments};
      ensure(
          host.unbind({parts[0], queue->kind(), queue->name(), parts[1], Table(parts[2])}, nullptr)
              .has_value());
    }
  }
}

Session& Sessions::add(std::string key, engine::VirtualHost& host,
                       std::shared_ptr<const engine::User> user, bool lasts) {
  auto session = std::make_unique<Session>(*this, std::move(key), host, std::move(user), lasts);
  const Bytes view = session->key();
  return *sessions_.emplace(view, std::move(session)).first->second;
}

void Sessions::forget(const Session& session) {
  sessions_.erase(sessions_.find(session.key()));
}

Checked<Sessions::Opened> Sessions::open(engine::VirtualHost& host,
                                         const std::shared_ptr<const engine::User>& user,
                                         const Connect& connect) {
  std::string key = ClientKey::of(host.name(), connect.client_id);
  bool ends_stored = false;
  if (Session* known = find_in(sessions_, Bytes(key))) {
    if (known->user().name != user->name) {
      return fault(Code::not_authorized,
                   fmt::format("client id '{}' belongs to another user", connect.client_id));
    }
    const Fault taken_over{Code::taken_over, "another connection has its client id"};
    const bool is_connected = known->attendant() != nullptr;
    if (!connect.clean_start && known->can_be_resumed()) {
      if (is_connected) {
        wills_.withdraw(key);  // the client has not gone, it has only changed its connection
        known->attendant()->evict(taken_over);
      }
      return Opened{known, true};
    }
    ends_stored = known->is_stored();
    known->end(taken_over);
    if (is_connected) {
      wills_.arm(key, 0);
    }
  }
  const bool lasts = connect.session_expiry_s.value_or(0) > 0;
  return Opened{&add(std::move(key), host, user, lasts), false, ends_stored};
}

Checked<engine::Queue*> Sessions::make_queue(engine::VirtualHost& host, Bytes name, bool durable) {
  if (engine::Queue* stray = host.find_queue(name)) {
    host.remove(*stray, {});
  }
  const auto made = host.declare_queue({.name = name, .durable = durable}, nullptr, false);
  return made ? Checked<engine::Queue*>(*made) : fault(Code::quota_exceeded, made.error().text);
}

Checked<engine::Queue*> Sessions::join_group(engine::VirtualHost& host, Bytes name, Bytes filter) {
  engine::Queue* queue = host.find_queue(name);
  if (queue == nullptr) {
    const auto made = make_queue(host, name, true);
    WAYBILL_TRY(made);
    queue = *made;
  }
  ensure(host.bind({topic_exchange, queue->kind(), name, binding_key_of(filter),
                    TableWriter().text(engine::narrowing::filter, filter).view()},
                   nullptr)
             .has_value());
  ++member_counts_[queue];
  return queue;
}

void Sessions::leave_group(engine::Queue& queue, Bytes user) {
  if (--member_counts_.at(&queue) == 0) {
    member_counts_.erase(&queue);
    queue.host().remove(queue, user);
  }
}

void Sessions::for_each(const std::function<void(Session&)>& visit) {
  std::vector<Session*> all;
  all.reserve(sessions_.size());
  for (const auto& [key, session] : sessions_) {
    all.push_back(session.get());
  }
  for (Session* session : all) {
    visit(*session);
  }
}

void Sessions::queue_removed(const engine::Queue& queue) {
  if (member_counts_.erase(&queue) > 0) {
    for_each([&](Session& session) {
      if (&session.host() == &queue.host()) {
        session.lose(queue);
      }
    });
  } else if (queue.name().starts_with(engine::session_queue_prefix)) {
    const std::string key = ClientKey::of(
        queue.host().name(), Bytes(queue.name()).substr(engine::session_queue_prefix.size()));
    if (Session* session = find_in(sessions_, Bytes(key))) {
      session->lose(queue);
    }
  }
}

void Sessions::host_removed(const engine::VirtualHost& host) {
  for_each([&](Session& session) {
    if (&session.host() == &host) {
      session.end({Code::administrative_action, "its virtual host is deleted"});
    }
  });
  wills_.drop_host(host.name());
}

void Sessions::review_access() {
  for_each([](Session& session) { session.review_access(); });
}

}  // namespace waybill::mqtt
