// Sends the process's log and trace log to their receivers, on a thread with a loop of its own.
// Whoever has a line only copies it to memory, and so never waits for a receiver. Any thread.
#pragma once

#include <list>
#include <thread>

#include "net/mailbox.hpp"
#include "shipping/settings.hpp"
#include "shipping/spool.hpp"

namespace waybill::shipping {

class Forwarder;

class Shipper {
 public:
  // A process has one at a time. It does not return before its thread is ready.
  explicit Shipper(const std::vector<Receiver>& receivers);
  Shipper(const Shipper&) = delete;
  // Gives the receivers two seconds to take what is left, and logs what they did not.
  ~Shipper();

  // Whole lines of JSON.
  void add(Source source, Bytes lines);

  // By receiver. None if the process has no shipper.
  static std::vector<std::pair<Bytes, Tally>> tallies();

 private:
  struct Route {
    explicit Route(const Receiver& to) : receiver(to), spool(to.trace_buffer) {}

    const Receiver receiver;
    Spool spool;
    Forwarder* forwarder = nullptr;  // the thread's
  };

  void run(const std::function<void()>& ready);

  std::list<Route> routes_;
  const std::shared_ptr<net::Mailbox> mailbox_ = std::make_shared<net::Mailbox>();
  std::function<void()> finish_;  // the thread's
  std::thread thread_;
};

}  // namespace waybill::shipping
