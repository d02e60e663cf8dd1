// Turns actions into what buttons hold, and back. A client can send any data for a button, so a
// deed is never written into one: it is kept here for one person, one press and a few minutes. The
// engine's thread only.
#pragma once

#include <deque>

#include "telegram/screen.hpp"

namespace waybill::telegram {

// The start of the name of each action that needs a confirmation.
inline constexpr Bytes deed_prefix = "do-";

class Buttons {
 public:
  struct Press {
    Action action;
    bool is_anew = false;
  };

  explicit Buttons(const Clock& clock) : clock_(clock) {}

  std::string pack_for(int64_t person, const Action& action, bool is_anew);
  // Nothing if it is forgotten, spent, or another's.
  std::optional<Press> unpack(int64_t person, Bytes data);

 private:
  struct Kept {
    std::string data;
    int64_t person;
    Press press;
    Duration made;
  };

  const Clock& clock_;
  std::deque<Kept> kept_;  // the newest first
};

}  // namespace waybill::telegram
