// The cluster as one of a node's engines sees and steers it. That engine's thread only.
#pragma once

#include <map>

#include "membership/household.hpp"

namespace waybill::membership {

class Outlook final : public cluster::Surroundings, public Administration {
 public:
  // The mailbox is that of the loop.
  Outlook(net::Loop& loop, std::shared_ptr<net::Mailbox> mailbox, Tenancy tenancy,
          const Bulletin& bulletin);

  void learn(const Bulletin& bulletin);

  const cluster::Holder& self() const override { return tenancy_.self; }
  const cluster::View& view() override { return view_; }
  const Status& status() const override { return status_; }
  bool is_leased() const override { return tenancy_.lease->is_held(); }

  std::unique_ptr<net::Attempt> dial(Home home, net::ProtocolFactory factory,
                                     std::function<void(Error)> failed) override;
  void rebalance(Done done) override;
  void retire(std::string node, Done done) override;

 private:
  Result<> link_within(Home home, Run run, const net::ProtocolFactory& factory);
  void order(Deed deed, Done done);

  net::Loop& loop_;
  const std::shared_ptr<net::Mailbox> mailbox_;
  const Tenancy tenancy_;
  cluster::View view_;
  Status status_;
  std::map<uint64_t, Done> awaited_;  // they must not leave this thread
  uint64_t next_order_ = 0;
};

}  // namespace waybill::membership
