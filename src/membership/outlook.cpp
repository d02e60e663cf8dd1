#include "membership/outlook.hpp"

#include "membership/greeting.hpp"
#include "membership/steward.hpp"

namespace waybill::membership {
namespace {

// A dial that needs no network still ends later.
struct Soon final : net::Attempt {
  Soon(Clock& clock, std::function<void()> action) : timer(clock, std::move(action)) {
    timer.start(0ms);
  }

  Timer timer;
};

}  // namespace

Outlook::Outlook(net::Loop& loop, std::shared_ptr<net::Mailbox> mailbox, Tenancy tenancy,
                 const Bulletin& bulletin)
    : loop_(loop), mailbox_(std::move(mailbox)), tenancy_(std::move(tenancy)) {
  learn(bulletin);
}

void Outlook::learn(const Bulletin& bulletin) {
  view_ = bulletin.view;
  status_ = bulletin.status;
}

std::unique_ptr<net::Attempt> Outlook::dial(Home home, net::ProtocolFactory factory,
                                            std::function<void(Error)> failed) {
  const cluster::Holder& holder = view_.homes.at(std::to_underlying(home));
  if (holder.run != Run{} && holder.node != self().node) {
    return greet(loop_, holder, tenancy_.tls, {Service::link, home, holder.run}, std::move(factory),
                 std::move(failed));
  }
  return std::make_unique<Soon>(loop_.clock(), [=, this, run = holder.run] {
    if (auto linked = link_within(home, run, factory); !linked) {
      failed(std::move(linked.error()));
    }
  });
}

Result<> Outlook::link_within(Home home, Run run, const net::ProtocolFactory& factory) {
  if (run == Run{}) {
    return fail(Errc::io, "no node holds journal {}", std::to_underlying(home));
  }
  auto ends = net::make_parcel_pair();
  WAYBILL_TRY(ends);
  tenancy_.ask_steward([home, run, far_end = std::move(ends->back())](Steward& steward) {
    if (Tenant* tenant = steward.household().find(home, run)) {
      tenant->admit(Service::link, far_end);
    }
  });
  bool is_made = false;
  const auto make = [&](net::Stream& stream) {
    is_made = true;
    return factory(stream);
  };
  net::unpack(loop_, *ends->front(), make, false);
  if (!is_made) {
    return fail(Errc::io, "this engine takes no more connections");
  }
  return {};
}

void Outlook::order(Deed deed, Done done) {
  const uint64_t id = next_order_++;
  awaited_[id] = std::move(done);
  // The mailbox drops the answer if this has gone.
  const auto answer = [this, id, mailbox = mailbox_](const Result<>& outcome) {
    mailbox->post([this, id, outcome] { awaited_.extract(id).mapped()(outcome); });
  };
  tenancy_.ask_steward(
      [deed = std::move(deed), answer](Steward& steward) { steward.order(deed, answer); });
}

void Outlook::rebalance(Done done) {
  order([](Register& book) { return book.rebalance(); }, std::move(done));
}

void Outlook::retire(std::string node, Done done) {
  order([node = std::move(node)](Register& book) { return book.retire(node); }, std::move(done));
}

}  // namespace waybill::membership
