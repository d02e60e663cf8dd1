#include "definitions/schedules.hpp"

#include "base/quantities.hpp"
#include "definitions/bus_fields.hpp"
#include "definitions/s3_fields.hpp"
#include "definitions/shelved_kind.hpp"

namespace waybill::definitions {
namespace {

// By Schedule::Does. Each is named for what it does, and any other name is one more backup.
struct BuiltInSchedule {
  Bytes name;
  Bytes at;
};
constexpr auto built_in_schedules = std::to_array<BuiltInSchedule>({{"backup", "02:00"},
                                                                    {"expire-journeys", "04:00"},
                                                                    {"expire-files", "04:10"},
                                                                    {"vacuum", "04:20"}});
constexpr std::array<Bytes, 1> schedule_secrets{"secret_key"};
constexpr size_t longest_schedule_name = 64;
constexpr size_t most_schedules = 32;
constexpr int64_t most_kept_backups = 10'000;

Schedule::Does what_is_done_by(Bytes name) {
  const auto* found = std::ranges::find(built_in_schedules, name, &BuiltInSchedule::name);
  return found != built_in_schedules.end()
             ? static_cast<Schedule::Does>(found - built_in_schedules.begin())
             : Schedule::Does::backup;
}

bool is_built_in_schedule(Bytes name) {
  return name_of(what_is_done_by(name)) == name;
}

std::optional<Duration> time_of_day(Bytes text) {
  static const Pattern shape = Pattern::compile(R"(^([01]\d|2[0-3]):[0-5]\d\z)").value();
  if (!shape.matches(text)) {
    return std::nullopt;
  }
  return parse_time(fmt::format("1970-01-01T{}:00Z", text)).value().time_since_epoch();
}

class Schedules : public ShelvedKind {
 public:
  Schedules() : ShelvedKind("schedules", "name") {}

  Item read(Form& form) const override {
    const std::string name = form.name("name");
    if (!is_plain_word(name) || name.size() > longest_schedule_name) {
      form.complain("name",
                    "may have up to 64 Latin letters, digits, '-', '_' and '.', but no '.' first");
    }
    const Schedule::Does does = what_is_done_by(name);
    Item item{{"name", name}, {"description", form.text("description", "")}};
    item["enabled"] = form.flag("enabled", true);
    item["every"] = form.text("every", "1d");
    const auto every = duration_at(item, "every");
    if (!every || *every < 1s || *every > std::chrono::days(366)) {
      form.complain("every", "must be a time from 1s to 366d, such as 6h or 7d");
    }
    item["at"] = form.text("at", built_in_schedules.at(std::to_underlying(does)).at);
    if (!time_of_day(text_at(item, "at"))) {
      form.complain("at", "must be a time of day from 00:00 to 23:59");
    }
    if (does == Schedule::Does::backup) {
      const int64_t keep = form.integer("keep", 7);
      if (keep < 1 || keep > most_kept_backups) {
        form.complain("keep", fmt::format("must be from 1 to {} backups", most_kept_backups));
      }
      item["keep"] = keep;
      read_within(form, "s3", read_s3_access, item);
    }
    return item;
  }

  std::optional<Item> find(engine::Engine& engine, const Item& identity) const override {
    auto item = ShelvedKind::find(engine, identity);
    if (const Bytes name = text_at(identity, "name"); !item && is_built_in_schedule(name)) {
      // Unasked, backups would fill the disk that the messages need.
      const json::value given{{"name", name},
                              {"enabled", what_is_done_by(name) != Schedule::Does::backup}};
      Form form(given);
      item = read(form);
    }
    return item;
  }

  Result<> check(const Check& check, Item& item) const override {
    if (check.current == nullptr &&
        all_schedules(check.engine).size() + check.added > most_schedules) {
      return fail(Errc::precondition_failed, "there may be {} schedules at most", most_schedules);
    }
    keep_s3_secrets(item, check.current, schedule_secrets);
    return {};
  }

  void hide_secrets(Item& item) const override { hide_s3_secrets(item, schedule_secrets); }
};

}  // namespace

Bytes name_of(Schedule::Does does) {
  return built_in_schedules.at(std::to_underlying(does)).name;
}

const Kind& schedules() {
  static const Schedules kind;
  return kind;
}

std::vector<Item> all_schedules(engine::Engine& engine) {
  std::vector<Item> all;
  all.reserve(built_in_schedules.size());
  for (const BuiltInSchedule& one : built_in_schedules) {
    all.push_back(schedules().find(engine, {{"name", one.name}}).value());
  }
  schedules().list(engine, nullptr, [&](Item item) {
    if (!is_built_in_schedule(text_at(item, "name"))) {
      all.push_back(std::move(item));
    }
  });
  return all;
}

Schedule schedule_of(const Item& item) {
  Schedule schedule{.name = text_or_empty(item, "name"),
                    .does = what_is_done_by(text_at(item, "name")),
                    .is_enabled = item.at("enabled").as_bool(),
                    .every = duration_at(item, "every").value(),
                    .at = time_of_day(text_at(item, "at")).value()};
  if (const json::value* keep = item.if_contains("keep")) {
    schedule.keep = keep->to_number<size_t>();
  }
  if (const json::value* s3 = item.if_contains("s3")) {
    schedule.s3 = place_of(s3->as_object());
  }
  return schedule;
}

}  // namespace waybill::definitions
