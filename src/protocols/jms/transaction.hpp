// A local transaction, over any of its connection's senders and receivers. It takes effect whole or
// not at all, even across a crash. After a commit or a rollback it is empty, and can be used again.
// Destroying it rolls it back. The engine's thread only.
#pragma once

#include "protocols/jms/receiver.hpp"

namespace waybill::jms {

// Commits a session's publishes if all have room, and then calls `settle` in the same batch.
Result<Step> commit_whole(Wire& wire, engine::Session& session,
                          const std::function<void()>& settle);

class Transaction : public Channel {
 public:
  explicit Transaction(Wire& wire);
  ~Transaction() override;

  // As Receiver::settle(), but at the commit. Until then they still count towards its window.
  Result<> settle(Receiver& receiver, uint64_t tag, bool and_earlier, Outcome outcome);

  // After an error other than `pending`, roll it back. A send that failed in it fails it too.
  Result<Step> commit();
  // What it would have settled gets `outcome`. With none it stays unsettled, for a client that
  // redelivers by itself, unless its receiver has been stopped.
  void rollback(std::optional<Outcome> outcome = std::nullopt);

  // For Sender, after a send. The limit is for all of the connection's transactions together.
  Result<> count();
  void spoil(const Error& why) { spoiled_ = why; }

 private:
  struct Settlement {
    std::shared_ptr<Receiver> receiver;
    uint64_t tag;
    Outcome outcome;
  };

  // Makes it empty.
  std::vector<Settlement> end();

  std::vector<Settlement> settlements_;
  size_t bytes_ = 0;
  std::optional<Error> spoiled_;
};

}  // namespace waybill::jms
