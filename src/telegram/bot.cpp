#include "telegram/bot.hpp"

#include <boost/algorithm/string/trim.hpp>

#include "base/log.hpp"
#include "link/health.hpp"
#include "net/loop.hpp"

namespace waybill::telegram {
namespace {

constexpr Duration long_poll = 25s;
constexpr Duration longest_poll_pause = 30s;
// So that a server which does not hold a poll is not asked in a tight loop.
constexpr Duration least_poll_pause = 20ms;
constexpr size_t updates_a_poll = 20;
constexpr size_t strangers_kept = 10;

// "/find@shop_bot r-20931", or an id alone.
Action action_in(Bytes text) {
  if (!text.starts_with('/')) {
    return {"find", boost::trim_copy(std::string(text))};
  }
  const size_t end = std::min(text.find_first_of(" \n"), text.size());
  return {std::string(text.substr(1, std::min(text.find('@'), end) - 1)),
          boost::trim_copy(std::string(text.substr(end)))};
}

}  // namespace

Bot::Bot(net::Loop& loop, definitions::TelegramBot definition, const operations::Gateway& gateway)
    : clock_(loop.clock()),
      definition_(std::move(definition)),
      gateway_(gateway),
      client_(loop, definition_),
      painter_(loop, "chart"),
      poll_timer_(clock_, [this] { poll(); }) {
  if (definition_.token.empty()) {
    trouble_ = "it has no token";
  } else {
    poll_timer_.start(0ms);
  }
}

bool Bot::follow(const definitions::TelegramBot& changed) {
  const auto way = [](const auto& bot) { return std::tie(bot.token, bot.api_url, bot.proxy); };
  if (way(changed) != way(definition_)) {
    return false;
  }
  definition_ = changed;
  return true;
}

json::object Bot::describe() const {
  const Bytes calm = has_polled_ ? "up" : "starting";
  json::object described{{"state", trouble_.empty() ? calm : "down"}, {"cause", trouble_}};
  std::ranges::copy_if(strangers_, std::back_inserter(described["strangers"].emplace_array()),
                       [&](const json::value& one) {
                         return definition_.find_user(number_of(one, "id")) == nullptr;
                       });
  return described;
}

// The first does not wait, so that a wrong token or a right one shows at once. After a quiet week
// Telegram numbers its updates anew, and an old offset could then pass over them.
void Bot::poll() {
  json::object fields{{"timeout", has_polled_ && trouble_.empty() ? long_poll / 1s : 0},
                      {"limit", updates_a_poll},
                      {"allowed_updates", json::array{"message", "callback_query"}}};
  if (offset_) {
    fields["offset"] = *offset_;
  }
  client_.call({.method = "getUpdates", .fields = std::move(fields), .timeout = long_poll + 15s},
               [this](const Outcome& outcome) { take(outcome); });
}

void Bot::take(const Outcome& outcome) {
  if (!outcome) {
    if (std::exchange(trouble_, outcome.error().words) != outcome.error().words) {
      log_warning("the Telegram bot '{}' gets no updates: {}", definition_.name, trouble_);
    }
    pause_ = std::clamp<Duration>(2 * pause_, 1s, longest_poll_pause);
    poll_timer_.start(std::max(pause_, outcome.error().retry_after));
    return;
  }
  if (!std::exchange(has_polled_, true) || !trouble_.empty()) {
    log_info("the Telegram bot '{}' is listening", definition_.name);
  }
  trouble_.clear();
  pause_ /= 2;
  offset_.reset();
  for (const json::value& update : list_of(*outcome) | std::views::take(updates_a_poll)) {
    offset_ = std::min(number_of(update, "update_id"), INT64_MAX - 1) + 1;
    if (const json::value& query = part_of(update, "callback_query"); query.is_object()) {
      press(query);
    } else {
      hear(part_of(update, "message"));
    }
  }
  poll_timer_.start(least_poll_pause);
}

void Bot::hear(const json::value& message) {
  if (text_of(message, "chat.type") != "private") {  // others would read the answer
    note_stranger(part_of(message, "chat"));
    return;
  }
  auto talk = talk_with(part_of(message, "from"));
  if (!talk) {
    return;
  }
  talk->action = action_in(text_of(message, "text"));
  if (talk->action.front() == "start") {
    // For this chat alone, since a list for all would tell strangers what the bot is.
    outbox_.add({"setMyCommands",
                 {{"commands", describe_commands(talk->language)},
                  {"scope", {{"type", "chat"}, {"chat_id", talk->person}}}}});
  }
  if (talk->action.front().starts_with(deed_prefix)) {
    talk->action = {"menu"};
  }
  show_screen(*talk);
}

void Bot::press(const json::value& query) {
  auto talk = talk_with(part_of(query, "from"));
  if (!talk) {
    return;
  }
  const auto pressed = buttons_.unpack(talk->person, text_of(query, "data"));
  json::object receipt{{"callback_query_id", text_of(query, "id")}};
  if (!pressed) {
    receipt["text"] = talk->say({"This button has expired. Start again from /menu.",
                                 "Эта кнопка устарела. Начните заново с /menu."});
    receipt["show_alert"] = true;
  }
  outbox_.add({"answerCallbackQuery", std::move(receipt)});
  if (pressed) {
    if (!pressed->is_anew && number_of(query, "message.chat.id") == talk->person) {
      talk->replaces = number_of(query, "message.message_id");
    }
    talk->action = pressed->action;
    show_screen(*talk);
  }
}

std::optional<Talk> Bot::talk_with(const json::value& sender) {
  const auto* listed = definition_.find_user(number_of(sender, "id"));
  if (listed == nullptr) {
    note_stranger(sender);
    return std::nullopt;
  }
  const bool reads_russian = text_of(sender, "language_code").starts_with("ru");
  const std::string& console = definition_.console_url;
  return Talk{.bot = weak_from_this(),
              .person = listed->id,
              .language = listed->language.value_or(reads_russian ? Language::ru : Language::en),
              .now = clock_.now(),
              .app_url = console.empty() ? "" : console + "/?telegram"};
}

// An administrator needs the id of a colleague or of a group, and Telegram does not show it.
void Bot::note_stranger(const json::value& who) {
  const int64_t id = number_of(who, "id");
  if (id == 0 ||
      std::ranges::any_of(strangers_, [&](const json::value& one) { return one.at("id") == id; })) {
    return;
  }
  const std::string name = link::said_text(who, id < 0 ? "title" : "first_name", UINT8_MAX);
  strangers_.insert(strangers_.begin(), json::object{{"id", id}, {"name", name}});
  strangers_.resize(std::min(strangers_.size(), strangers_kept));
}

void Bot::call_as(int64_t person, operations::ApiRequest request,
                  std::function<void(operations::ApiAnswer)> done) const {
  if (const auto* listed = definition_.find_user(person)) {
    gateway_({listed->user, fmt::format("telegram:{}", person)}, std::move(request),
             std::move(done));
  }
}

// A message with a photo cannot become one without, nor the other way round.
void Bot::send(int64_t person, const Screen& screen, std::optional<int64_t> replaces) {
  if (definition_.find_user(person) == nullptr) {
    return;
  }
  const bool has_photo = !screen.photo.empty();
  const auto packer = [&](const Action& one) { return buttons_.pack_for(person, one, has_photo); };
  Request request{has_photo ? "sendPhoto" : "sendMessage", screen.fields(person, packer),
                  screen.photo};
  if (replaces && !has_photo) {
    request.method = "editMessageText";
    request.fields["message_id"] = *replaces;
  }
  outbox_.add(std::move(request));
}

void Bot::draw(Chart chart, std::function<void(Result<std::string>)> done) {
  painter_.run([chart = std::move(chart)] { return draw_png(chart); }, std::move(done));
}

}  // namespace waybill::telegram
