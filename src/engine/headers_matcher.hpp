// Matches a message's headers against each binding's arguments, as `x-match` says. The engine's
// thread only.
#pragma once

#include "engine/matcher.hpp"

namespace waybill::engine {

class HeadersMatcher : public Matcher {
 public:
  Result<> validate(Table arguments) const override;
  void add(Binding& binding) override;
  void remove(Binding& binding) override;
  void match(const Publication& publication, Matches& matches) override;
  bool went_by_key() override { return false; }

 private:
  struct Rule {
    bool needs_all = true;
    std::vector<Field> conditions;  // views into the binding's arguments
  };

  bool holds(const Field& condition) const;

  boost::unordered_flat_map<const Binding*, Rule> rules_;
  std::vector<Field> headers_;  // of the message in hand, by name
};

}  // namespace waybill::engine
