// All of the cluster that one engine's Member can reach. The simulation has its own. That engine's
// thread only.
#pragma once

#include <algorithm>
#include <vector>

#include "engine/home.hpp"
#include "net/loop.hpp"

namespace waybill::cluster {

using engine::Home;
using engine::Run;

// An engine, as the others know it.
struct Holder {
  Run run{};
  std::string node;
  std::string address;  // of that node's first cluster port, as "10.0.0.2:25672"
};

// What the database said a moment ago. A run that is not in it, and not newer, is over for good.
struct View {
  bool is_over(Run run) const {
    const auto is_it = [&](const Holder& holder) { return holder.run == run; };
    return run <= newest && std::ranges::none_of(homes, is_it) &&
           std::ranges::none_of(fronts, is_it);
  }

  std::vector<Holder> homes;  // one for each journal; with run zero while nobody holds it
  std::vector<Holder> fronts;
  Run newest{};
};

class Surroundings {
 public:
  virtual ~Surroundings() = default;

  virtual const Holder& self() const = 0;
  virtual const View& view() = 0;
  // Whether its node's lease is certain to run still, by the machine's clock at this instant.
  virtual bool is_leased() const = 0;
  // As Loop::connect() does, to whoever holds that journal. The factory gets the stream once each
  // side has proved itself. The other side's goes to Member::accept().
  [[nodiscard]] virtual std::unique_ptr<net::Attempt> dial(Home home, net::ProtocolFactory factory,
                                                           std::function<void(Error)> failed) = 0;
};

}  // namespace waybill::cluster
