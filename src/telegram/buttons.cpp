#include "telegram/buttons.hpp"

#include <boost/algorithm/string/split.hpp>

#include "base/random.hpp"
#include "base/text.hpp"

namespace waybill::telegram {
namespace {

constexpr size_t longest_button_data = 64;
constexpr size_t most_kept_buttons = 2000;
constexpr Duration confirmation_life = 5min;

bool is_deed(const Action& action) {
  return action.front().starts_with(deed_prefix);
}

}  // namespace

// What fits is written out, so that it still works after a restart.
std::string Buttons::pack_for(int64_t person, const Action& action, bool is_anew) {
  std::string data = pack(action, is_anew);
  if (data.size() <= longest_button_data && !is_deed(action) && escape_controls(data) == data &&
      std::cmp_equal(std::ranges::count(data, '|') + 1, action.size())) {
    return data;
  }
  if (kept_.size() == most_kept_buttons) {
    kept_.pop_back();
  }
  kept_.push_front({"#" + random_token(), person, {action, is_anew}, clock_.uptime()});
  return kept_.front().data;
}

std::optional<Buttons::Press> Buttons::unpack(int64_t person, Bytes data) {
  if (data.starts_with('+') || data.starts_with('=')) {
    Press press{.is_anew = data.starts_with('+')};
    boost::split(press.action, data.substr(1), [](char letter) { return letter == '|'; });
    return is_deed(press.action) ? std::nullopt : std::optional(press);
  }
  const auto found = std::ranges::find(kept_, data, &Kept::data);
  if (found == kept_.end() || found->person != person) {
    return std::nullopt;
  }
  if (!is_deed(found->press.action)) {
    return found->press;
  }
  const Kept kept = std::move(*found);
  kept_.erase(found);
  return clock_.uptime() - kept.made < confirmation_life ? std::optional(kept.press) : std::nullopt;
}

}  // namespace waybill::telegram
