// One chat, mailbox or URL of a receiver. It keeps no queue, only what it has told: its news is
// always the difference between that and the alerts as they are. So nothing piles up while it is
// dead, and nothing is told twice after a restart. The engine's thread only.
#pragma once

#include "alerting/carrier.hpp"
#include "alerting/silences.hpp"
#include "alerting/tracker.hpp"

namespace waybill::alerting {

inline constexpr const char* told_document = "alerts-told";

class Addressee {
 public:
  // All that its definitions say of it.
  struct Terms {
    bool operator==(const Terms&) const = default;

    definitions::Item receiver;
    std::string address;                          // empty for a URL
    std::optional<definitions::TelegramBot> bot;  // without its users
    std::string user;                             // if that one's rights decide what it is told
    definitions::Language language = definitions::Language::en;
  };

  // What it has told. An alert that is resolved and fires again before it is told stays the same.
  struct Memory {
    static Memory read(Bytes stored);

    std::set<AlertKey> open;
    uint64_t through = 0;  // the last alert that it has considered
  };

  struct Surroundings {
    bus::Bus& bus;
    const Silences& silences;
    std::function<std::string()> broker_name;
  };

  // `key` is its place in the catalog. The surroundings must outlive it.
  Addressee(const Surroundings& around, std::string key, Terms terms, Memory memory);
  ~Addressee();

  // After any change of the alerts, the silences or the definitions.
  void review();
  // `done` is called once, at the latest when this is destroyed.
  void test(std::function<void(Result<>)> done);

  const Terms& terms() const { return terms_; }
  const Memory& memory() const { return memory_; }
  Bytes receiver() const { return text_at(terms_.receiver, "name"); }
  // Why its news does not go out. Empty if it does, or there is none.
  Bytes trouble() const { return failures_ > 0 ? Bytes(cause_) : Bytes(); }
  // {address, state: ok|failing|unused, cause, last_success}
  json::object describe() const;

 private:
  Result<std::unique_ptr<Carrier>> make_carrier() const;
  bool is_admitted() const;
  bool wants(const bus::Alert& alert) const;
  News blank_news() const;
  News collect() const;
  void complete(News& news) const;
  void send();
  void note_outcome(const std::optional<Carrier::Failure>& failure);
  void postpone(const Carrier::Failure& failure);
  void remember(const News& news, uint64_t through);

  const Surroundings& around_;
  engine::Context& context_;
  const std::string key_;
  const Terms terms_;
  const Duration wait_;
  const std::vector<std::string> systems_;
  Memory memory_;
  Result<std::unique_ptr<Carrier>> carrier_;

  // While news gathers.
  std::optional<Duration> first_due_;
  size_t most_due_ = 0;
  bool is_sending_ = false;
  uint32_t failures_ = 0;
  std::string cause_;  // of the last attempt, if that failed
  std::optional<Time> last_success_;
  std::function<void(Result<>)> tested_;
  Timer timer_;
};

}  // namespace waybill::alerting
