// How each type of exchange picks bindings for a message. The engine's thread only.
#pragma once

#include <memory>

#include "engine/binding.hpp"
#include "engine/publication.hpp"

namespace waybill::engine {

// The same destination may stand in it more than once.
using Matches = std::vector<Destination*>;

class Matcher {
 public:
  virtual ~Matcher() = default;

  virtual Result<> validate(Table /*arguments*/) const { return {}; }
  virtual void add(Binding& binding) = 0;
  virtual void remove(Binding& binding) = 0;
  virtual void match(const Publication& publication, Matches& matches) = 0;
  // False if the routing key alone did not decide the matches since the last call.
  virtual bool went_by_key() { return !std::exchange(has_selected_, false); }

 protected:
  // Adds the binding's destination, unless its arguments leave this message out.
  void admit(const Binding& binding, const Publication& publication, Matches& matches) {
    if ((binding.selector.is_blank() && binding.not_from.is_void()) ||
        passes(binding, publication)) {
      matches.push_back(&binding.destination);
    }
  }
  void admit(const List<Binding, Routed>& bindings, const Publication& publication,
             Matches& matches) {
    for (const Binding& binding : bindings) {
      admit(binding, publication, matches);
    }
  }

 private:
  bool passes(const Binding& binding, const Publication& publication);

  bool has_selected_ = false;
};

// It routes as the type that its argument names.
inline constexpr Bytes delayed_exchange_type = "x-delayed-message";

inline Bytes routing_type(Bytes type, Table arguments) {
  return type == delayed_exchange_type ? arguments.text("x-delayed-type") : type;
}

// Null for an unknown type.
std::unique_ptr<Matcher> make_matcher(Bytes type);

inline bool is_exchange_type(Bytes type) {
  return type == delayed_exchange_type || make_matcher(type) != nullptr;
}

}  // namespace waybill::engine
