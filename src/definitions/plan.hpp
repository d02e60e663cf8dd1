// Works out what a request changes, and finds every reason to refuse it, before anything is
// touched. Applying it in the same turn puts all of it in one batch, so a crash keeps all or none.
// The engine's thread only.
#pragma once

#include <deque>

#include "definitions/kind.hpp"

namespace waybill::definitions {

struct Request {
  struct Part {
    const Kind* kind;
    Item item;
    std::string pointer;  // to where a document has it
  };

  void leave_out(const Kind& kind, const Item& item, const Error& why) {
    ignored.push_back(
        fmt::format("'{}' is not back among the {}: {}", kind.label(item), kind.name(), why.text));
  }

  std::deque<Part> wanted;
  std::vector<Part> unwanted;       // their identities, at least
  std::vector<const Kind*> pruned;  // of these, all that is not wanted goes
  std::optional<std::string> host;  // pruning keeps to it
  bool removals_are_named = false;  // so they may take messages with them
  // The world has moved on since what is wanted was so. What no longer fits is left out, and an
  // empty queue or an exchange that has been declared otherwise is replaced.
  bool goes_back = false;
  bool dry_run = false;
  std::string user;
  std::vector<std::string> ignored;  // a sentence for each thing that has no meaning here
  std::vector<std::string> skipped;  // a document's keys whose items `host` has no place for
};

struct Change {
  const Item& subject() const { return after ? *after : before.value(); }

  const Kind* kind;
  std::optional<Item> before;
  std::optional<Item> after;
};

// The same for items of one identity.
std::string key_of(const Kind& kind, const Item& item);

// Why something cannot be removed.
Error still_named(Bytes label, const Reference& user);

// In the order in which to apply them.
Result<std::vector<Change>> plan(engine::Engine& engine, Request& request);
// Returns those that a restart keeps.
std::vector<const Change*> apply(engine::Engine& engine, const std::vector<Change>& changes,
                                 Bytes user);

}  // namespace waybill::definitions
