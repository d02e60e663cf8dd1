// Java's client refuses to send to a temporary destination unless an advisory message has told it
// that this exists. This tells every connection of a virtual host, since a pool may answer a
// request on another connection than it came on. The engine's thread only.
#pragma once

#include <map>

#include "protocols/openwire/mapping.hpp"
#include "protocols/openwire/wire.hpp"

namespace waybill::openwire {

class Advisories {
 public:
  // A connection's subscription. It ends when it is destroyed.
  struct Watcher : Link<Watcher> {
    Watcher(Wire& to, const Value& id) : wire(to), consumer(id) {}

    Wire& wire;
    KeptObject consumer;
  };

  explicit Advisories(engine::Engine& engine)
      : engine_(engine), sweep_timer_(engine.context().clock, [this] { sweep(); }) {}

  static bool is_asked_for(const Value& destination);
  void add(Watcher& watcher);

  void created(Wire& owner, const Destination& destination) { note(owner, destination, &owner); }
  // One that a message names. It may be of another protocol's client, or of another node's.
  void seen(Wire& reader, const Destination& destination) { note(reader, destination, nullptr); }
  void deleted(Wire& owner, const Destination& destination);
  void closed(Wire& owner);

 private:
  // The virtual host comes first.
  using Key = std::tuple<std::string, Destination::Kind, std::string>;

  struct Entry {
    Address address;
    const Wire* owner;
    Duration last_seen;  // an uptime
  };
  using Entries = std::map<Key, Entry>;

  void note(Wire& wire, const Destination& destination, const Wire* owner);
  Entries::iterator remove(Entries::iterator entry);
  void tell_all(const Entries::value_type& entry, bool exists);
  void tell(Watcher& watcher, const Address& address, bool exists);
  void sweep();

  engine::Engine& engine_;
  List<Watcher> watchers_;
  Entries entries_;
  std::multimap<const Wire*, Entries::iterator> by_owner_;
  int64_t sequence_ = 0;
  Timer sweep_timer_;
};

}  // namespace waybill::openwire
