// The engines of a node: its front, and one for each journal that the database says it holds. The
// node's thread only.
#pragma once

#include "membership/tenant.hpp"

namespace waybill::membership {

// A change to the register. It runs on another thread.
using Deed = std::function<Result<>(Register&)>;

class Household {
 public:
  explicit Household(Tenant::Factory factory) : factory_(std::move(factory)) {}

  // For a new life of the node, once it is empty. It starts the front.
  void move_in(Tenancy tenancy, const std::shared_ptr<const Bulletin>& bulletin);
  // Starts and ends engines to match, and adds what the database has to hear of that.
  void follow(const std::shared_ptr<const Bulletin>& bulletin, std::vector<Deed>& deeds);
  // Lets go of those that have ended, and takes a stop one step further.
  void tidy();
  void tell(const std::shared_ptr<const Bulletin>& bulletin);

  // The front goes first, so that what its clients have published still finds the journals.
  void begin_stop() { is_stopping_ = true; }
  void drop_all();

  // Null if there is none.
  Tenant* front() const { return front_.tenant.get(); }
  Tenant* find(Home home, Run run) const;
  const std::string& front_trouble() const { return front_.trouble; }
  bool is_empty() const;

 private:
  struct Room {
    Run run{};  // its latest, which is never opened again
    std::shared_ptr<Tenant> tenant;
    std::string trouble;
  };

  void house(Room& room, Home home, Run run, const std::shared_ptr<const Bulletin>& bulletin);
  void for_each_tenant(const std::function<void(Room&)>& visit);

  const Tenant::Factory factory_;
  Tenancy tenancy_;  // the front's
  Room front_;
  std::vector<Room> journals_;
  bool is_stopping_ = false;
};

}  // namespace waybill::membership
