// What the hub knows of each adapter that has ever connected, and its operators' orders to them.
// The engine's thread only.
#pragma once

#include "link/health.hpp"
#include "link/stations.hpp"

namespace waybill::link {

// Its connections must go before it does.
class Roster final : Stations::Watcher {
 public:
  // What has come of an order that was sent. Errc::io: nobody knows.
  using Answered = std::function<void(Result<>)>;

  explicit Roster(Stations& stations);
  ~Roster() override;

  // At start-up: it blocks.
  Result<> restore(storage::Catalog& catalog);

  // Nothing unless the system has had an adapter, or the hub calls its publication.
  std::optional<json::object> describe(Bytes address) const;
  // The same of any system, but for `state` and `reason`.
  json::object health_of(const bus::System& system) const;
  // "restart", "restart-connectors", "retry" or "unblock". Unless this fails, `answered` is called
  // once, and later.
  Result<> order(Bytes address, Bytes name, Bytes user, Answered answered);
  // One that is offline, with its alerts.
  Result<> forget(Bytes address);
  const Results& results() const { return stations_.results(); }

 private:
  struct Entry;

  void connected(Station& station, const json::object& hello) override;
  void heard(Station& station, Frame type, const json::object& said) override;
  void disconnected(Station& station, const std::string& why, bool has_stopped) override;

  Result<Entry*> find(Bytes address) const;
  const Entry* entry_of(const bus::System& system) const;
  Link* link_of(Bytes address) const;
  void take_health(Entry& entry, Link& link, const json::value& said);
  void note_process(Entry& entry, const Link& link, std::string token);
  void ask_for_alerts(const Entry& entry) const;
  void take_alerts(Entry& entry, const json::value& said, Duration skew);
  void save(Entry& entry);
  void drop(const std::string& address);
  void review();

  Stations& stations_;
  bus::Bus& bus_;
  engine::Context& context_;
  std::map<std::string, std::unique_ptr<Entry>, std::less<>> entries_;
  std::map<std::string, Backlog, std::less<>> backlogs_;  // at the hub, by system
  int64_t last_order_ = 0;
  Timer review_timer_;
};

}  // namespace waybill::link
