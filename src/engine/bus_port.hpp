// The bus, as the engine sees it. The engine's thread only.
#pragma once

#include "engine/publication.hpp"
#include "engine/queue_settings.hpp"
#include "message/error_code.hpp"

namespace waybill::engine {

struct User;

inline constexpr Bytes bus_host = "/";
inline constexpr Bytes bus_exchange = "bus";
inline constexpr Bytes command_type = "command";
inline constexpr Bytes command_result_type = "command-result";
// The exchange has this type, and each of the bus's queues this argument. No client can declare
// either.
inline constexpr Bytes bus_mark = "x-bus";

// Why a delivery failed, where more is known than that it was rejected.
struct Failure {
  static Failure of(ErrorCode code, std::string words = {}) {
    return {name_of(code), std::move(words)};
  }

  std::string code;   // of the catalogue, or a recipient's own
  std::string words;  // the recipient's, or a step's
  // What it is parked under, which many messages share. The words are added for each.
  std::string group;
  bool is_final = false;  // no retry can help
};

class BusPort {
 public:
  struct Sender {
    Bytes address;
    Deduplicate deduplicate = Deduplicate::no;
    bool gave_id = false;
  };

  virtual ~BusPort() = default;

  // Checks and completes the envelope of a message for the exchange `bus`, and finds its queues.
  virtual Result<Sender> take_in(const User& user, Publication& publication, Targets& targets) = 0;
  // In the journal batch that has it. take_in() cannot tell: a publish may yet wait and come again,
  // turn out to be a duplicate, or be rolled back.
  virtual void command_stored(Bytes /*user*/, const Publication& /*command*/) {}
  // It leaves one of the bus's queues undelivered, in the journal batch that is open.
  virtual void failed(Queue& queue, const Message& message, const Failure& failure) = 0;
  // A user, or a system, keeps repeating itself. Each copy past the limit is reported.
  virtual void storm(Bytes sender, bool is_refused) = 0;

  // Unless empty, it sees each message that enters one of the bus's queues or is handed out.
  std::function<void(const Properties&)> watcher;
};

}  // namespace waybill::engine
