// The broker's end of a link, in either direction: how it is answered, the temporary destination
// that it may own, and how it is detached. The engine's thread only.
#pragma once

#include "protocols/amqp1/address.hpp"
#include "protocols/amqp1/wire.hpp"

namespace waybill::amqp1 {

// The fields of an attach that the broker acts on.
struct Attach {
  explicit Attach(const Frame& frame);

  Bytes name;
  uint32_t handle;
  bool is_receiver;  // the client is
  bool is_presettled;
  Value source;
  Value target;
  uint64_t max_message_size;
  Value properties;
};

struct Flow {
  explicit Flow(const Frame& frame);

  uint32_t next_incoming_id;
  uint32_t incoming_window;
  std::optional<uint32_t> handle;
  uint32_t delivery_count;
  uint32_t credit;
  bool drains;
};

// Whatever returns a Result here may fail with `pending`, and is then called again.
class Endpoint {
 public:
  Endpoint(const Endpoint&) = delete;
  virtual ~Endpoint() = default;

  // Before Proton knows of the link.
  virtual Result<> prepare(const Attach& attach) = 0;
  // With what prepare() has said.
  void answer(pn_link_t* link, const Attach& attach, const Result<>& prepared);
  // The client has detached it, or has ended its session. An error is for the client to hear.
  virtual Result<> finish(bool closes) = 0;
  // Tells the client, unless it has been told.
  void detach(bool closes, const Condition* why);

  pn_link_t* get() const { return link_; }
  bool is_detached() const { return is_detached_; }

 protected:
  explicit Endpoint(Wire& wire) : line_(wire) {}

  virtual void add_terms(Terms& terms) const = 0;
  virtual void start_flow() {}
  void refuse(const Condition& why);

  Result<jms::Destination> make_temporary(const Value& capabilities);
  Result<> delete_temporary();

  Wire& line_;

 private:
  pn_link_t* link_ = nullptr;
  std::optional<jms::Destination> temporary_;
  bool is_detached_ = false;
};

}  // namespace waybill::amqp1
