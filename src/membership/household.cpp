#include "membership/household.hpp"

#include "base/log.hpp"

namespace waybill::membership {

void Household::house(Room& room, Home home, Run run,
                      const std::shared_ptr<const Bulletin>& bulletin) {
  Tenancy tenancy = tenancy_;
  tenancy.membership.home = home;
  tenancy.membership.run = tenancy.self.run = run;
  room = {run, factory_(tenancy, bulletin)};
}

void Household::move_in(Tenancy tenancy, const std::shared_ptr<const Bulletin>& bulletin) {
  tenancy_ = std::move(tenancy);
  journals_.resize(tenancy_.membership.home_count);
  house(front_, Home::none, tenancy_.self.run, bulletin);
}

void Household::follow(const std::shared_ptr<const Bulletin>& bulletin, std::vector<Deed>& deeds) {
  const Run life = tenancy_.self.run;
  const bool is_staying = bulletin->find_life(life)->state == NodeState::running;
  for (size_t number = 0; number < journals_.size(); ++number) {
    Room& room = journals_[number];
    const JournalStatus& journal = bulletin->status.journals.at(number);
    const bool is_ours = bulletin->holdings[number].holder == life;
    if (!room.tenant) {
      if (is_ours && room.run != journal.run && !is_stopping_) {
        log_info("journal {} is now this node's", number);
        house(room, static_cast<Home>(number), journal.run, bulletin);
      } else if (is_ours) {
        deeds.emplace_back([number, life, trouble = room.run == journal.run ? room.trouble : ""](
                               Register& book) { return book.release(number, life, trouble); });
      }
    } else if (!is_ours || room.run != journal.run) {
      room.tenant->drop();
    } else if (is_staying && !journal.wish.empty()) {
      room.tenant->hand_over();
    } else if (!journal.is_running && room.tenant->phase() == Tenant::Phase::running) {
      deeds.emplace_back([=](Register& book) { return book.announce_running(number, life); });
    }
  }
}

void Household::for_each_tenant(const std::function<void(Room&)>& visit) {
  if (front_.tenant) {
    visit(front_);
  }
  for (Room& room : journals_) {
    if (room.tenant) {
      visit(room);
    }
  }
}

void Household::tidy() {
  for_each_tenant([this](Room& room) {
    if (room.tenant->phase() == Tenant::Phase::ended) {
      room.trouble = room.tenant->trouble();
      std::exchange(room.tenant, nullptr)->see_off();
      if (&room != &front_ && !room.trouble.empty()) {
        log_error("journal {} has failed: {}", &room - journals_.data(), room.trouble);
      }
    } else if (is_stopping_ && (&room == &front_ || !front_.tenant)) {
      room.tenant->hand_over();
    }
  });
}

void Household::tell(const std::shared_ptr<const Bulletin>& bulletin) {
  for_each_tenant([&](Room& room) { room.tenant->tell(bulletin); });
}

void Household::drop_all() {
  for_each_tenant([](Room& room) { room.tenant->drop(); });
}

Tenant* Household::find(Home home, Run run) const {
  const size_t number = std::to_underlying(home);
  return number < journals_.size() && journals_[number].run == run ? journals_[number].tenant.get()
                                                                   : nullptr;
}

bool Household::is_empty() const {
  return !front_.tenant &&
         std::ranges::none_of(journals_, [](const Room& room) { return room.tenant != nullptr; });
}

}  // namespace waybill::membership
