// Matches a message's headers against each binding's arguments, as `x-match` says. A binding is
// filed under a condition that a match must meet, so a message meets few. The engine's thread only.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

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
    std::vector<size_t> keys;       // under which it is filed
  };

  bool holds(const Field& condition) const;
  void try_filed(size_t key, const Publication& publication, Matches& matches);

  boost::unordered_flat_map<const Binding*, Rule> rules_;
  boost::unordered_flat_map<size_t, boost::unordered_flat_set<const Binding*>> filed_;
  std::vector<Field> headers_;  // of the message in hand, by name
};

}  // namespace waybill::engine
