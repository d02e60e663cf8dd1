// Takes a node through its lives in the cluster. In each round it makes its changes to the
// register, takes a look, and decides on the next from that alone. So a change with an unknown
// outcome needs no care of its own. The node's thread only.
#pragma once

#include "membership/household.hpp"
#include "net/mutual_tls.hpp"
#include "net/side_thread.hpp"

namespace waybill::membership {

class Steward {
 public:
  struct Hooks {
    Tenant::Factory house;
    // Once, before it joins. What it is given lasts as long as the steward.
    std::function<Result<>(const net::Address& address, const net::MutualTls& tls)> open_port;
    std::function<void()> round_ended;
    std::function<void()> stopping;
    // Its engines have gone.
    std::function<void(Result<>)> ended;
  };

  Steward(net::Loop& loop, Settings settings, postgres::Database::Address database, Hooks hooks);
  ~Steward();

  // Hands the journals over, and leaves.
  void stop();
  // Likewise, and it ends with that error.
  void stop_for(Error error);
  // Has the main journal move here.
  void claim_main() { claims_main_ = true; }
  // The next round is due.
  void hurry();
  // `done` is called after the look that follows the deed, which the tenants have been told of.
  void order(Deed deed, std::function<void(Result<>)> done);

  const Settings& settings() const { return settings_; }
  const Bulletin& bulletin() const { return *bulletin_; }
  const Household& household() const { return household_; }
  bool is_retiring() const { return is_retiring_; }
  // Why clients should go to another node. Empty if they need not.
  std::string_view unreadiness() const;

 private:
  struct Order {
    Deed deed;
    std::function<void(Result<>)> done;
  };

  struct Findings {
    std::vector<Result<>> outcomes;  // of the orders
    std::string setback;             // why a deed has failed
    Run joined{};
    Result<Bulletin> bulletin;
  };

  // Another process's lease of this node's name, as last seen.
  struct Rival {
    Run run{};
    Duration reach{};  // from its start to the end of its lease
    int renewals = 0;
  };

  void prepare();
  Result<> introduce(const Register::Introduction& introduction);
  void begin_round();
  void end_round(const std::vector<Order>& orders, Findings findings);
  void note_trouble(const std::string& trouble);
  void begin_life(Run life);
  std::vector<Deed> decide();
  void review_life();
  void watch_rival();
  bool may_join() const;
  void tend_cluster(std::vector<Deed>& deeds) const;
  bool is_settled() const;
  bool is_calm() const;
  void end_life();

  Clock& clock_;
  const Settings settings_;
  const postgres::Database::Address database_;
  const Hooks hooks_;
  const std::shared_ptr<Register> register_;  // the side thread's
  const std::shared_ptr<net::Mailbox> office_ = std::make_shared<net::Mailbox>();
  net::Mailbox::Reader office_reader_;
  std::optional<net::MutualTls> tls_;  // once it is introduced
  std::string address_;
  std::shared_ptr<const Bulletin> bulletin_ = std::make_shared<Bulletin>();
  std::shared_ptr<const Lease> lease_;  // during a life
  Household household_;
  std::vector<Order> orders_;
  std::string setback_;  // of the latest round
  Rival rival_;
  Duration join_grace_end_{};
  std::optional<Duration> stopping_since_;
  Result<> result_;
  bool is_fresh_ = false;   // the bulletin is from after all of this node's changes
  bool is_housed_ = false;  // this life has had its front
  bool is_in_round_ = false;
  bool is_hurried_ = false;
  bool is_retiring_ = false;
  bool claims_main_ = false;
  bool has_ended_ = false;
  Timer round_timer_;
  Timer review_timer_;
  Timer retire_timer_;
  net::SideThread thread_;
};

}  // namespace waybill::membership
