#include "protocols/openwire/advisories.hpp"

#include <algorithm>
#include <ranges>

namespace waybill::openwire {
namespace {

constexpr Bytes queue_advisory = "ActiveMQ.Advisory.TempQueue";
constexpr Bytes topic_advisory = "ActiveMQ.Advisory.TempTopic";

// For those whose owner is elsewhere, and so ends unnoticed.
constexpr Duration sweep_interval = 10s;
constexpr Duration topic_memory = 1h;
constexpr size_t most_without_owner = 65'536;

}  // namespace

bool Advisories::is_asked_for(const Value& destination) {
  return destination.type() == Type::topic && !destination.text().empty() &&
         std::ranges::all_of(std::views::split(destination.text(), ','), [](const auto& name) {
           return Bytes(name) == queue_advisory || Bytes(name) == topic_advisory;
         });
}

void Advisories::add(Watcher& watcher) {
  watchers_.push_back(watcher);
  const std::string& host = watcher.wire.client().host().name();
  for (auto at = entries_.lower_bound({host, {}, {}});
       at != entries_.end() && std::get<0>(at->first) == host; ++at) {
    tell(watcher, at->second.address, true);
  }
}

void Advisories::note(Wire& wire, const Destination& destination, const Wire* owner) {
  Key key{wire.client().host().name(),
          destination.is_queue() ? Destination::Kind::queue : destination.kind, destination.key};
  auto entry = entries_.find(key);
  if (entry == entries_.end()) {
    if (owner == nullptr && entries_.size() - by_owner_.size() >= most_without_owner) {
      return;
    }
    entry = entries_.emplace(std::move(key), Entry{Address(destination)}).first;
    tell_all(*entry, true);
  }
  entry->second.last_seen = engine_.context().clock.uptime();
  if (entry->second.owner == nullptr && owner != nullptr) {
    entry->second.owner = owner;
    by_owner_.emplace(owner, entry);
  } else if (entry->second.owner == nullptr) {
    sweep_timer_.start_within(sweep_interval);
  }
}

void Advisories::deleted(Wire& owner, const Destination& destination) {
  const Address address(destination);
  for (auto [at, end] = by_owner_.equal_range(&owner); at != end; ++at) {
    if (at->second->second.address == address) {
      remove(at->second);
      by_owner_.erase(at);
      return;
    }
  }
}

void Advisories::closed(Wire& owner) {
  for (auto [at, end] = by_owner_.equal_range(&owner); at != end; at = by_owner_.erase(at)) {
    remove(at->second);
  }
}

Advisories::Entries::iterator Advisories::remove(Entries::iterator entry) {
  tell_all(*entry, false);
  return entries_.erase(entry);
}

void Advisories::tell_all(const Entries::value_type& entry, bool exists) {
  for (Watcher& watcher : watchers_) {
    if (watcher.wire.client().host().name() == std::get<0>(entry.first)) {
      tell(watcher, entry.second.address, exists);
    }
  }
}

void Advisories::tell(Watcher& watcher, const Address& address, bool exists) {
  const Value about = address.value();
  const auto topic = Draft<Type::topic>().set(
      Name::text, about.type() == Type::temporary_queue ? queue_advisory : topic_advisory);
  const auto change =
      Draft<Type::destination_info>().set(Name::destination, about).set(Name::operation, !exists);
  const auto producer = Draft<Type::producer_id>().set(Name::text, "ID:waybill-advisory");
  const auto id =
      Draft<Type::message_id>().set(Name::producer, producer).set(Name::sequence, ++sequence_);
  const auto message = Draft<Type::message>()
                           .set(Name::producer, producer)
                           .set(Name::destination, topic)
                           .set(Name::message_id, id)
                           .set(Name::jms_type, "Advisory")
                           .set(Name::object, change);
  watcher.wire.write(Draft<Type::dispatch>()
                         .set(Name::consumer, *watcher.consumer)
                         .set(Name::destination, topic)
                         .set(Name::message, message));
  watcher.wire.drop_if_deaf();
}

void Advisories::sweep() {
  const Duration now = engine_.context().clock.uptime();
  for (auto at = entries_.begin(); at != entries_.end();) {
    const auto& [host_name, kind, name] = at->first;
    const engine::VirtualHost* host = engine_.find_host(host_name);
    const bool lives =
        at->second.owner != nullptr ||
        (kind == Destination::Kind::topic ? now - at->second.last_seen < topic_memory
                                          : host != nullptr && host->find_queue(name) != nullptr);
    at = lives ? std::next(at) : remove(at);
  }
  if (entries_.size() > by_owner_.size()) {
    sweep_timer_.start(sweep_interval);
  }
}

}  // namespace waybill::openwire
