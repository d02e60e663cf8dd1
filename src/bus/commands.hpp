// Commands for adapters, and their results, as they pass through the bus. The engine's thread only.
//
// A command gets a seal as it is taken in, and an adapter runs only one whose seal the hub has
// found whole. So a message that an operator has moved or edited cannot pass for one.
#pragma once

#include "bus/bus.hpp"

namespace waybill::bus {

inline constexpr Bytes seal_annotation = "seal";

// The data action of a result.
namespace outcome {
inline constexpr Bytes done = "done";
inline constexpr Bytes failed = "failed";
inline constexpr Bytes refused = "refused";
inline constexpr Bytes unblocked = "unblocked";
}  // namespace outcome

// At each hop, for a completed envelope: what needs no definitions. A command gets its expiry.
Result<> complete_command(const engine::Context& context, engine::Publication& publication,
                          const System& source);
// At the hub, in place of routing.
Result<> route_command(const Directory& directory, engine::Publication& publication,
                       const System& source, engine::Targets& targets);
// For the audit log.
std::string describe_command(const engine::Publication& command);
// Whether it is as its source sent it, and that still may command.
bool is_sealed(Bus& bus, const Message& message);

struct SentCommand {
  std::string id;
  std::string description;  // for the audit log
};

// An operator's, in the name of `source`, which then gets the result.
Result<SentCommand> send_command(Bus& bus, const System& source, const System& recipient,
                                 Bytes body);

struct CommandResult {
  std::string id;  // the command's
  std::string outcome;
  std::string body;
};

// What the adapter of `address` says has come of a command. It is believed about itself only.
// Nothing if it makes no sense.
std::optional<CommandResult> take_result(Bus& bus, Bytes user, Bytes address,
                                         const Properties& properties, Bytes body);

}  // namespace waybill::bus
