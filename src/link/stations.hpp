// The hub's end: GET /bus/link, and what it knows of each system's adapter. The engine's thread
// only.
#pragma once

#include "bus/answers.hpp"
#include "link/link.hpp"
#include "link/results.hpp"
#include "net/websocket.hpp"

namespace waybill::trace {
class Tracer;
}

namespace waybill::link {

class Stations;

// One system's adapter.
class Station final : public Side {
 public:
  Station(Stations& stations, std::string address);
  ~Station() override;

  const std::string& address() const { return address_; }
  // Null unless it is connected, and welcome.
  Link* link() const { return is_welcome_ ? link_ : nullptr; }

  // It takes the place of any other.
  std::unique_ptr<Link> connect(net::Stream& stream, const engine::Login& login);
  // Welcome or not.
  void cut(const std::string& why);
  // Tells the adapter of changes to its system.
  void review();

 private:
  Result<> hear(Link& link, Frame type, const json::object& said) override;
  Result<Taken> take(Link& link, const Parcel& parcel) override;
  bool may_take() override { return true; }
  TableWriter annotations_for(const Message& message, MessageId id) override;
  bool is_hub() const override { return true; }
  void ended(const std::string& why) override;

  Result<> greet(Link& link, const json::object& hello);
  Result<json::object> welcome() const;

  // station_intake.cpp
  Result<Taken> take_message(Link& link, const Parcel& parcel);
  Result<> take_report(Link& link, engine::Queue& queue, Bytes report);
  Result<> take_back(engine::Queue& queue, const Message& message);
  void note_arrival(Link& link, MessageId id, const Parcel& parcel);
  void note_copies(Bytes message_id, uint64_t count);

  Stations& stations_;
  bus::Bus& bus_;
  const std::string address_;
  Link* link_ = nullptr;
  bool is_welcome_ = false;
  json::object welcome_;  // the last that was sent
};

// Its connections must go before it does.
class Stations {
 public:
  // What else has business with the adapters.
  class Watcher {
   public:
    virtual ~Watcher() = default;
    // The link has started, and has sent no message yet.
    virtual void connected(Station& /*station*/, const json::object& /*hello*/) {}
    // A `health` or a `control` frame.
    virtual void heard(Station& /*station*/, Frame /*type*/, const json::object& /*said*/) {}
    virtual void disconnected(Station& /*station*/, const std::string& /*why*/,
                              bool /*has_stopped*/) {}
  };

  // After recovery.
  Stations(bus::Bus& bus, trace::Tracer& tracer);

  static bool is_for_a_link(const net::HttpRequest& request) {
    return request.path.size() == 2 && request.path[0] == "bus" && request.path[1] == "link";
  }
  // For the login of a system, which Enrolments has let in.
  void upgrade(net::HttpCall& http, const engine::Login& login);
  void end_turn();

  // It must outlive the connections.
  void add(Watcher& watcher) { watchers_.push_back(&watcher); }
  bus::Bus& bus() const { return bus_; }
  // Null unless it has connected since the start.
  Station* find(Bytes address) const { return find_in(stations_, address); }
  const Results& results() const { return results_; }

 private:
  friend class Station;

  bus::Bus& bus_;
  trace::Tracer& tracer_;
  const Runs runs_;
  std::vector<Watcher*> watchers_;
  Results results_;
  std::map<std::string, std::unique_ptr<Station>, std::less<>> stations_;
  const engine::Login* arriving_ = nullptr;  // during an upgrade
  net::websocket::Server websocket_;
  uint64_t reviewed_version_ = 0;
  Timer review_timer_;
};

}  // namespace waybill::link
