#include "engine/engine.hpp"

#include "base/random.hpp"
#include "engine/client.hpp"
#include "engine/screening.hpp"

namespace waybill::engine {
namespace {

// Each leaves the list, and joins it again if it must go on waiting.
template <typename Tag>
void review_all(List<Client, Tag>& list, void (Client::*review)()) {
  List<Client, Tag> reviewing;
  reviewing.swap(list);
  while (!reviewing.empty()) {
    Client& client = reviewing.front();
    reviewing.pop_front();
    (client.*review)();
  }
}

}  // namespace

Engine::Engine(const storage::Environment& environment, const storage::Limits& limits,
               const Settings& settings, EventSink& events, std::string id)
    : id_(std::move(id)),
      context_(environment, limits, storage::Salt{storage::checksum(id_)}, settings, events),
      users_(context_),
      logins_(context_, environment.workers, users_),
      jobs_(context_, hosts_, users_),
      sample_timer_(environment.clock, [this] { sample(); }) {
  sample_timer_.start(Meter::interval);
}

Engine::~Engine() = default;

Result<std::unique_ptr<Engine>> Engine::open(const storage::Environment& environment,
                                             const storage::Limits& limits,
                                             const Settings& settings, EventSink& events) {
  std::string id;
  WAYBILL_TRY(environment.catalog.for_each("broker", [&](Bytes /*key*/, Bytes body) {
    id = body;
    return Result<>();
  }));
  const bool is_new = id.empty();
  std::unique_ptr<Engine> engine(
      new Engine(environment, limits, settings, events, is_new ? random_uuid() : id));
  WAYBILL_TRY(restore_topology(environment.catalog, engine->context_, engine->hosts_));
  WAYBILL_TRY(engine->users_.restore(environment.catalog));
  WAYBILL_TRY(engine->shelf_.restore(environment.catalog));
  if (is_new) {
    engine->context_.define({"broker", "id", engine->id_});
  }
  if (is_new && !engine->context_.is_follower()) {
    engine->add_host("/");
  }
  return engine;
}

storage::IndexFinder Engine::index_finder() {
  boost::unordered_flat_map<uint64_t, Queue*> queues;
  for (const auto& [host_name, host] : hosts_) {
    for (const auto& [name, queue] : host->queues()) {
      if (!queue->is_remote()) {
        queues[queue->id()] = queue.get();
      }
    }
  }
  return [this, queues = std::move(queues)](storage::IndexId id) -> storage::QueueIndex* {
    if (id == DuplicateFilter::index_id) {
      return &context_.duplicates.index();
    }
    if (id == Retained::index_id) {
      return &context_.retained.index();
    }
    Queue* queue = find_in(queues, std::to_underlying(id) / Queue::part_count);
    if (queue == nullptr) {
      return context_.cluster != nullptr ? context_.cluster->find_index(id) : nullptr;
    }
    queue->activate();  // its messages may have expired meanwhile
    return &queue->index(static_cast<Part>(std::to_underlying(id) % Queue::part_count));
  };
}

bool Engine::has_stored_queues() const {
  // A follower may be given queues before it has ever run.
  return !context_.is_follower() && std::ranges::any_of(hosts_, [](const auto& host) {
    return !host.second->queues().empty();
  });
}

Result<> Engine::recover() {
  WAYBILL_TRY(context_.store.recover(index_finder(), has_stored_queues()));
  context_.events.record({.kind = EventKind::started,
                          .lasting = true,
                          .settled = context_.store.stopped_cleanly(),
                          .id = context_.store.next_id()});
  context_.duplicates.start();
  if (!context_.duplicates.empty() || !context_.ledger.find(filtered_note).empty()) {
    for (Queue& queue : context_.active_queues) {  // those that the journal spoke of
      queue.note_filtered();
    }
  }
  if (const VirtualHost* host = find_host(bus_host)) {
    for (const auto& [name, queue] : host->queues()) {
      if (queue->serves_bus() && !queue->is_remote()) {
        queue->start_service();
      }
    }
  }
  context_.retained.start(keys_of(hosts_));
  jobs_.start();
  return {};
}

Result<std::vector<std::string>> Engine::verify() {
  return context_.store.verify(index_finder(), has_stored_queues());
}

void Engine::put_retry_policy(RetryPolicy policy) {
  context_.define(document_of(policy));
  context_.retry_policies[policy.name] = std::move(policy);
}

void Engine::remove_retry_policy(const std::string& name) {
  if (const auto removed = context_.retry_policies.extract(name)) {
    context_.define(removal_of(document_of(removed.mapped())));
  }
}

VirtualHost& Engine::add_host(Bytes name) {
  auto& host = hosts_[std::string(name)];
  if (!host) {
    host = std::make_shared<VirtualHost>(context_, name, HostSettings());
    context_.define(document_of(*host));
  }
  return *host;
}

Result<VirtualHost*> Engine::open_host(Bytes name, const User& user) const {
  VirtualHost* host = find_in(hosts_, name);
  if (host == nullptr) {
    return fail(Errc::not_allowed, "vhost {} not found", name);
  }
  if (!user.may_enter(host->name())) {
    return fail(Errc::not_allowed, "access to vhost '{}' refused for user '{}'", name, user.name);
  }
  const auto is_here = [&](const auto& client) {
    return &client.second->host() == host && client.second->connection().is_listed();
  };
  if (const auto most = host->limit("max-connections");
      most && std::ranges::count_if(context_.clients, is_here) >= *most) {
    return fail(Errc::not_allowed,
                "access to vhost '{}' refused for user '{}': connection limit ({}) is reached",
                name, user.name, *most);
  }
  return host;
}

// A visit may end any client.
void Engine::for_each_client(const std::function<void(Client&)>& visit) {
  for (const uint64_t id : keys_of(context_.clients)) {
    if (Client* client = find_in(context_.clients, id)) {
      visit(*client);
    }
  }
}

void Engine::remove_host(const std::string& name, Bytes user) {
  const auto removed = hosts_.extract(name);
  if (!removed) {
    return;
  }
  for_each_client([&](Client& client) {
    if (&client.host() == removed.mapped().get()) {
      client.connection().expel({Errc::forced, fmt::format("vhost '{}' is deleted", name)});
    }
  });
  if (context_.keeper != nullptr) {
    context_.keeper->host_removed(*removed.mapped());
  }
  context_.retained.drop_host(name);
  removed.mapped()->clear(user);
  users_.leave_host(name);
}

std::vector<Document> Engine::shared_documents() const {
  std::vector<Document> documents;
  list_topology(context_, hosts_, documents);
  users_.list(documents);
  return documents;
}

void Engine::apply(const Document& document) {
  if (document.kind == "user" || document.kind == "token") {
    users_.apply(document);
  } else if (document.kind == "vhost" && !document.body) {
    remove_host(document.key, {});
  } else {
    apply_topology(document, context_, hosts_);
  }
}

void Engine::count_messages() {
  uint64_t ready = 0;
  uint64_t unacknowledged = 0;
  for (const auto& [name, host] : hosts_) {
    host->count_messages();
    ready += host->meter.counts()[Count::ready];
    unacknowledged += host->meter.counts()[Count::unacknowledged];
  }
  context_.meter.set(Count::ready, ready);
  context_.meter.set(Count::unacknowledged, unacknowledged);
}

void Engine::sample() {
  const Duration uptime = context_.clock.uptime();
  count_messages();
  context_.meter.sample(uptime, true);
  for (const auto& [name, host] : hosts_) {
    host->sample(uptime);
  }
  for_each_client([&](Client& client) { client.sample(uptime); });
  sample_timer_.start(Meter::interval);
}

bool Engine::end_turn() {
  if (std::exchange(context_.access_changed, false)) {
    for_each_client([](Client& client) { client.review_access(); });
    if (context_.keeper != nullptr) {
      context_.keeper->review_access();
    }
  }
  // First, so that the disk works while deliveries are being written.
  context_.store.journal().flush();
  review_all(context_.syncing_clients, &Client::review_sync);
  context_.run_queues();
  context_.store.end_turn();
  review_all(context_.held_clients, &Client::review_hold);
  return !context_.active_queues.empty() && context_.is_flowing();
}

}  // namespace waybill::engine
