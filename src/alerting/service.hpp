// All that tells people of trouble: the sentry, the silences, the receivers and the bots. It
// follows the definitions as they change. The engine's thread only.
#pragma once

#include "alerting/addressee.hpp"
#include "alerting/sentry.hpp"

namespace waybill::telegram {
class Bot;
}

namespace waybill::alerting {

class Service {
 public:
  // After recovery. The gateway's answers must not come after this is destroyed.
  Service(bus::Bus& bus, const link::Roster& roster, operations::Gateway gateway,
          std::function<std::string()> broker_name);
  ~Service();

  // At start-up: it blocks.
  Result<> restore(storage::Catalog& catalog);
  void end_turn();

  Silences& silences() { return silences_; }

  // As Addressee::describe(), for each of its addresses.
  json::array describe_receiver(Bytes name);
  // `done` gets {address, error} for each, with a null error for a success.
  void test_receiver(Bytes name, std::function<void(json::array)> done);

  // Null if there is none. It lasts for the call at hand.
  const telegram::Bot* find_bot(Bytes name);
  bool has_mini_app() const;

 private:
  using Versions = std::array<uint64_t, 3>;

  void follow_definitions();
  void follow_bots();
  void follow_receiver(const definitions::Item& receiver,
                       std::map<std::string, std::unique_ptr<Addressee>>& former);
  std::vector<Addressee::Terms> terms_in(const definitions::Item& receiver) const;
  void review_next();
  void add_own_troubles(Findings& findings) const;

  bus::Bus& bus_;
  engine::Context& context_;
  const operations::Gateway gateway_;
  Silences silences_;
  const Addressee::Surroundings surroundings_;
  Sentry sentry_;
  std::map<std::string, std::shared_ptr<telegram::Bot>, std::less<>> bots_;
  std::map<std::string, std::unique_ptr<Addressee>> addressees_;  // by key
  std::map<std::string, Addressee::Memory> restored_;             // until they are made
  uint64_t followed_version_ = 0;
  Versions reviewed_versions_{};
  std::vector<std::string> unreviewed_;
  Timer review_timer_;
};

}  // namespace waybill::alerting
