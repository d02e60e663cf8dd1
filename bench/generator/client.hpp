// One connection to the broker: what every protocol provides to the run.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "generator/ledger.hpp"
#include "generator/options.hpp"
#include "generator/publish_template.hpp"
#include "wire/socket.hpp"

namespace bench {

enum class Role { admin, producer, consumer, idle };

// A client's place in the run.
struct Seat {
  const Options& options;
  Ledger& ledger;
  Role role;
  uint64_t index;  // among the clients of its role
};

class Client : public Socket {
 public:
  explicit Client(const Seat& seat)
      : index(seat.index), options_(seat.options), ledger_(seat.ledger), role_(seat.role) {}

  // Each of these queues bytes in `out` and adds the replies it expects to `awaited`.
  virtual void log_in() = 0;
  virtual void declare(uint64_t /*queue*/) {}
  virtual void remove(uint64_t /*queue*/) {}
  virtual void subscribe(uint64_t subscription) = 0;
  virtual void heartbeat() {}
  virtual void log_out() = 0;

  virtual PublishTemplate encode(const std::string& key) = 0;

  // Handles the first frame and returns its length, or 0 if it is incomplete.
  virtual size_t parse(Bytes bytes) = 0;

  const uint64_t index;
  int awaited = 0;
  bool paused = false;
  uint64_t allowance = UINT64_MAX;  // how many it may have sent in all, by the broker's credit
  bool leaving = false;
  std::vector<PublishTemplate> templates;
  size_t next_template = 0;

 protected:
  void ask(Bytes request) {
    out.append(request);
    ++awaited;
  }

  const Options& options_;
  Ledger& ledger_;
  const Role role_;
};

std::unique_ptr<Client> make_amqp_client(const Seat& seat);
std::unique_ptr<Client> make_amqp1_client(const Seat& seat);
std::unique_ptr<Client> make_relay_client(const Seat& seat);
std::unique_ptr<Client> make_mqtt_client(const Seat& seat);
std::unique_ptr<Client> make_stomp_client(const Seat& seat);
std::unique_ptr<Client> make_openwire_client(const Seat& seat);
std::unique_ptr<Client> make_nats_client(const Seat& seat);

}  // namespace bench
