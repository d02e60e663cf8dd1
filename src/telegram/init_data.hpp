// The login that Telegram hands to a Mini App, signed with the bot's token. Any thread.
#pragma once

#include <optional>

#include "base/bytes.hpp"
#include "base/clock.hpp"

namespace waybill::telegram {

inline constexpr Duration init_data_life = 1h;

// The id of the person who has opened the app. Nothing unless the data is this bot's, and fresh.
std::optional<int64_t> signed_person(Bytes init_data, Bytes token, Time now);

}  // namespace waybill::telegram
