// What one message tells a receiver, and how it reads in Telegram, in a letter and to a program.
// Any thread.
#pragma once

#include "bus/alerts.hpp"
#include "telegram/screen.hpp"

namespace waybill::alerting {

// Of each kind, so many are named in a letter, and the rest are counted.
inline constexpr size_t most_named = 50;

struct News {
  bool is_empty() const { return fired.empty() && resolved.empty(); }

  // Kinds and counts, with nobody's text. Empty news is a test.
  std::string summary() const;
  std::string as_letter() const;
  telegram::Screen as_screen() const;
  json::object as_json() const;

  std::vector<bus::Alert> fired;
  std::vector<bus::Alert> resolved;
  TextMap<std::string> descriptions;  // of some of their subjects
  std::string source;                 // the broker's name
  std::string console_url;            // it may be empty
  definitions::Language language = definitions::Language::en;
};

}  // namespace waybill::alerting
