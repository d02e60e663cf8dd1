// Qpid Proton's connection driver: it has the states of the connection, its sessions and links,
// numbers deliveries, joins dispositions and writes every performative. The engine's thread only.
//
// Payloads pass it by. It would copy each three times, and keep a buffer of the largest size for
// every delivery that was ever unsettled at one time.
#pragma once

#include <span>
#include <vector>

#include <proton/connection_driver.h>

#include "net/stream.hpp"
#include "protocols/amqp1/condition.hpp"
#include "protocols/amqp1/frame.hpp"

namespace waybill::amqp1 {

class Endpoint;

inline constexpr uint16_t highest_channel = 2047;

// Our answer to an attach. What is left empty is as the client has it.
struct Terms {
  bool is_refused = false;
  bool has_client_source = true;
  Bytes address;
  std::vector<Bytes> capabilities;
  Bytes filters;  // encoded: those in force, and with nothing none are
  bool is_durable = false;
  uint64_t max_message_size = 0;
};

// What has become of a client's message.
struct Verdict {
  static Verdict rejection(Condition why) { return {Descriptor::rejected, std::move(why)}; }

  Descriptor state = Descriptor::accepted;
  std::optional<Condition> why;  // of a rejection
  std::string transaction;       // that it is part of, or that has been declared
};

class Driver {
 public:
  static Result<> load();

  // After load(), and after the client's protocol header.
  Driver(net::Stream& stream, Duration idle_timeout);
  Driver(const Driver&) = delete;
  ~Driver();

  // Then the three that follow say what the frame was about.
  Result<> feed(const Frame& frame);
  pn_session_t* begun() const { return begun_; }
  pn_link_t* attached() const { return attached_; }
  std::span<pn_delivery_t* const> deliveries() const { return deliveries_; }

  static Endpoint* owner_of(pn_delivery_t* delivery);

  // Writes what the calls below have left to say.
  void flush() {
    if (has_work_) {
      produce();
    }
  }

  void open(const std::string& container, std::span<const Bytes> capabilities, Bytes properties);
  void close(const Condition* why);
  void begin(pn_session_t* session);
  // Once the client has ended it, and its links are released: Proton would keep their unsettled
  // deliveries for good.
  void end(pn_session_t* session);

  void attach(pn_link_t* link, const Terms& terms, Endpoint* owner);
  void detach(pn_link_t* link, bool closes, const Condition* why);
  // Once both sides have detached, or the client has ended its session.
  void release(pn_link_t* link);

  // For a link on which we receive.
  static int credit(pn_link_t* link);
  void grant(pn_link_t* link, int credit);
  void advance(pn_link_t* link);
  void settle(pn_delivery_t* delivery, const Verdict& verdict);

  // For a link on which we send, with credit and room in its session's window.
  pn_delivery_t* start_delivery(pn_link_t* link, uint64_t tag);
  static uint64_t tag_of(pn_delivery_t* delivery);
  size_t max_payload_size() const;
  enum class Ending : uint8_t { more, unsettled, settled };
  // Writes a transfer frame, whose payload of `size` bytes the caller must append at once.
  void transfer(pn_delivery_t* delivery, size_t size, Ending ending);
  // The client has had its say, or needs none.
  void settle(pn_delivery_t* delivery, Descriptor state);
  // Tells a client that drains that its credit is spent. Returns how much that was.
  uint32_t spend_credit(pn_link_t* link);

 private:
  void push(Bytes bytes);
  void take_events();
  void produce();

  net::Stream& stream_;
  pn_connection_driver_t driver_{};
  bool has_work_ = true;
  pn_session_t* begun_ = nullptr;
  pn_link_t* attached_ = nullptr;
  std::vector<pn_delivery_t*> deliveries_;
};

}  // namespace waybill::amqp1
