// What the bot shows: lines of Telegram's HTML, with buttons below. Any thread.
#pragma once

#include <fmt/core.h>

#include "operations/wording.hpp"

namespace waybill::telegram {

using definitions::Language;
using definitions::Phrase;

// In UTF-16 units, without the markup.
inline constexpr size_t longest_message = 4096;
inline constexpr size_t longest_caption = 1024;

// Anybody's text, shortened, as HTML. Telegram makes no link, mention or command of it.
std::string verbatim(Bytes text, size_t most_bytes = 400);
// One of our own, which has no markup.
std::string bold(Bytes text);

// The phrase is HTML, and so must the values be.
template <typename... Values>
std::string say(Language language, const Phrase& phrase, const Values&... values) {
  return fmt::format(fmt::runtime(phrase.in(language)), values...);
}

// The name of a screen or a deed, and its arguments.
using Action = std::vector<std::string>;

struct Button {
  std::string label;  // plain text
  Action action;
  std::string app_url;  // instead, of a Mini App
};

// What a button holds of an action. Telegram allows it 64 bytes.
using Packer = std::function<std::string(const Action&)>;
// For one that needs no memory. With `is_anew`, pressing it leaves its own message as it is.
std::string pack(const Action& action, bool is_anew);

struct Screen {
  // Each has whole tags.
  void add(std::string line = {}) { lines.push_back(std::move(line)); }
  void add_row(std::vector<Button> row) { rows.push_back(std::move(row)); }

  // As many lines as fit.
  std::string html(size_t longest) const;
  // The fields of sendMessage, or with a photo of sendPhoto.
  json::object fields(int64_t chat, const Packer& packer) const;

  std::vector<std::string> lines;
  std::vector<std::vector<Button>> rows;
  std::string photo;
};

}  // namespace waybill::telegram
