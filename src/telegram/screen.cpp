#include "telegram/screen.hpp"

#include <fmt/format.h>

#include "base/encodings.hpp"
#include "base/text.hpp"

namespace waybill::telegram {
namespace {

constexpr size_t longest_label = 120;

std::string shortened(Bytes text, size_t size) {
  const std::string whole = escape_controls(to_valid_utf8(std::string(text)));
  const Bytes start = cut_between_characters(whole, size);
  return fmt::format("{}{}", start, start.size() < whole.size() || whole.empty() ? "…" : "");
}

size_t shown_length(Bytes html) {
  size_t length = 0;
  for (size_t at = 0; at < html.size(); ++at) {
    const auto byte = static_cast<unsigned char>(html[at]);
    if (byte == '<' || byte == '&') {
      at = std::min(html.find(byte == '<' ? '>' : ';', at), html.size());
    }
    const bool starts_character = byte != '<' && (byte & 0xc0) != 0x80;
    length += (starts_character ? 1 : 0) + (byte >= 0xf0 ? 1 : 0);
  }
  return length;
}

}  // namespace

std::string verbatim(Bytes text, size_t most_bytes) {
  static const std::map<char, Bytes> entities{{'<', "&lt;"}, {'>', "&gt;"}, {'&', "&amp;"}};
  std::string html = "<code>";
  for (const char& letter : shortened(text, most_bytes)) {
    html += entities.contains(letter) ? entities.at(letter) : Bytes(&letter, 1);
  }
  return html + "</code>";
}

std::string bold(Bytes text) {
  return fmt::format("<b>{}</b>", text);
}

std::string pack(const Action& action, bool is_anew) {
  return fmt::format("{}{}", is_anew ? '+' : '=', fmt::join(action, "|"));
}

std::string Screen::html(size_t longest) const {
  std::string all;
  size_t length = 1;  // for the sign that more was left out
  for (const std::string& line : lines) {
    length += shown_length(line) + 1;
    if (length > longest) {
      return all + "…";
    }
    all += line + "\n";
  }
  all.erase(all.find_last_not_of('\n') + 1);
  return all;
}

json::object Screen::fields(int64_t chat, const Packer& packer) const {
  json::array keyboard;
  for (const std::vector<Button>& row : rows) {
    json::array buttons;
    for (const Button& button : row) {
      json::object one{{"text", shortened(button.label, longest_label)}};
      if (button.app_url.empty()) {
        one["callback_data"] = packer(button.action);
      } else {
        one["web_app"] = json::object{{"url", button.app_url}};
      }
      buttons.push_back(std::move(one));
    }
    if (!buttons.empty()) {
      keyboard.push_back(std::move(buttons));
    }
  }
  json::object all{{"chat_id", chat}, {"parse_mode", "HTML"}};
  all[photo.empty() ? "text" : "caption"] = html(photo.empty() ? longest_message : longest_caption);
  all["reply_markup"].emplace_object()["inline_keyboard"] = std::move(keyboard);
  return all;
}

}  // namespace waybill::telegram
