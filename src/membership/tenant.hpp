// An engine on a thread of its own, as the node that houses it sees it. The node's thread only.
#pragma once

#include "membership/lease.hpp"
#include "net/mailbox.hpp"
#include "net/passage.hpp"

namespace waybill::membership {

class Steward;

// What a connection is for. A link comes from another engine, and the rest from clients.
enum class Service : uint8_t { link, amqp, stomp, mqtt, openwire, http };

// What a tenant's thread is given.
struct Tenancy {
  // Has the node's thread do that. The steward outlives its tenants.
  void ask_steward(std::function<void(Steward&)> action) const {
    office->post([to = steward, action = std::move(action)] { action(*to); });
  }

  engine::Membership membership{};
  cluster::Holder self;
  postgres::Database::Address database;
  std::shared_ptr<const Lease> lease;
  std::shared_ptr<const net::TlsClient> tls;
  std::shared_ptr<net::Mailbox> office;
  Steward* steward = nullptr;
};

class Tenant {
 public:
  // It calls Steward::hurry() when this changes.
  enum class Phase : uint8_t { opening, running, ended };

  using Factory =
      std::function<std::shared_ptr<Tenant>(const Tenancy&, std::shared_ptr<const Bulletin>)>;

  virtual ~Tenant() = default;

  virtual Phase phase() const = 0;
  // It has the definitions and its node's lease, and is not leaving.
  virtual bool is_ready() const = 0;
  virtual bool takes(Service service) const = 0;
  // Once it has ended: why, unless it was told to or was fenced.
  virtual std::string trouble() const = 0;
  // Once it has ended, and before it is let go.
  virtual void see_off() = 0;

  virtual void tell(std::shared_ptr<const Bulletin> bulletin) = 0;
  // The connection waits while the engine is opening.
  virtual void admit(Service service, std::shared_ptr<net::Parcel> parcel) = 0;

  // Either may be called again. One stops cleanly, and the other at once, with no more writes.
  virtual void hand_over() = 0;
  virtual void drop() = 0;
};

}  // namespace waybill::membership
