// Settings for all queues or exchanges whose names match, changed while they run. The engine's
// thread only.
#pragma once

#include <map>

#include "base/pattern.hpp"
#include "message/field_table.hpp"

namespace waybill::engine {

struct Policy {
  std::string name;
  bool by_operator = false;  // it caps what arguments and ordinary policies ask for
  Pattern pattern;
  std::string apply_to;
  int64_t priority = 0;
  std::string definition;  // a table
};

using PolicyRef = std::shared_ptr<const Policy>;

Result<> check_apply_to(Bytes apply_to, bool by_operator);
Result<> check_policy_definition(Table definition, bool by_operator);

// At most one of each sort applies to a queue or an exchange.
struct AppliedPolicies {
  // What the two say together.
  TableWriter definition() const;
  // As RabbitMQ merges them: the lowest of the numbers, and otherwise the argument.
  TableWriter over(Table arguments, Bytes prefix) const;

  PolicyRef ordinary;
  PolicyRef by_operator;
};

class Policies {
 public:
  using Map = std::map<std::string, PolicyRef, std::less<>>;

  Map& of(bool by_operator) { return by_operator ? by_operator_ : ordinary_; }
  const Map& of(bool by_operator) const { return by_operator ? by_operator_ : ordinary_; }

  // `type` is "exchanges", "classic_queues" or "quorum_queues".
  AppliedPolicies select(Bytes name, Bytes type) const;

 private:
  Map ordinary_;
  Map by_operator_;
};

}  // namespace waybill::engine
