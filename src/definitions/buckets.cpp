// Buckets. As with a webhook, one that is given no secret keeps the one it has. Removing a bucket
// deletes no file: they are there again when it is.
#include "definitions/buckets.hpp"

#include <cmath>

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "definitions/bus_fields.hpp"
#include "definitions/s3_fields.hpp"
#include "definitions/shelved_kind.hpp"

namespace waybill::definitions {
namespace {

constexpr Bytes filled_kind = "filled-buckets";
constexpr std::array<Bytes, 2> secrets{"secret_key", "events_token"};
constexpr Duration day = 24h;
constexpr int most_days = 36500;

void read_lifetime(Form& form, Item& item) {
  const Bytes key = spelling(form, "keep-days", "keep_days");
  if (const json::value* given = form.find(key)) {
    const double days =
        parse_number<double>(given->is_string() ? form.text(key) : serialize_json(*given))
            .value_or(0);
    if (!(days > 0 && days <= most_days)) {
      form.complain(key, fmt::format("must be a number above 0, up to {}", most_days));
    } else if (days == std::floor(days)) {
      item["keep_days"] = static_cast<int64_t>(days);
    } else {
      item["keep_days"] = days;
    }
  }
  if (form.has("keep")) {
    item["keep"] = read_span(form, "keep", "", most_days * day);
    if (form.has(key)) {
      form.complain("keep", fmt::format("cannot be given along with '{}'", key));
    }
  }
}

Item read_s3(Form& form) {
  Item s3 = read_s3_access(form);
  if (const Bytes key = spelling(form, "public-endpoint", "public_endpoint"); form.has(key)) {
    s3["public_endpoint"] = read_origin(form, key);
  }
  if (const Bytes key = spelling(form, "events-token", "events_token"); form.has(key)) {
    s3["events_token"] = form.name(key, "");
  }
  s3["signed_for"] = read_span(form, spelling(form, "signed-for", "signed_for"), "5m", 7 * day);
  const json::value* poll = form.find("poll");
  const bool is_off = poll != nullptr && (*poll == false || *poll == "off");
  s3["poll"] = is_off ? "off" : read_span(form, "poll", "30s", 7 * day);
  return s3;
}

Bucket bucket_of(Bytes text) {
  const Item item = parse_own_json(text).as_object();
  Bucket bucket{.name = text_or_empty(item, "name"),
                .writers = texts_at(item, "writers"),
                .readers = texts_at(item, "readers"),
                .notify = texts_at(item, "notify"),
                .keep = duration_at(item, "keep")};
  if (const json::value* days = item.if_contains("keep_days")) {
    bucket.keep = Duration(std::llround(days->to_number<double>() * day.count()));
  }
  if (item.contains("max_size")) {
    bucket.max_size = parse_size(text_at(item, "max_size")).value();
  }
  if (const json::value* s3 = item.if_contains("s3")) {
    bucket.s3 = place_of(s3->as_object());
  }
  return bucket;
}

bool is_filled(engine::Engine& engine, const Item& item) {
  return engine.shelf().find(filled_kind, text_at(item, "name")).has_value();
}

class Buckets : public ShelvedKind {
 public:
  Buckets() : ShelvedKind("buckets", "name") {}

  Item read(Form& form) const override {
    Item item{{"name", form.name("name")}};
    const Bytes name = text_at(item, "name");
    if (name.contains('/') || name.starts_with('.') || escape_controls(name) != name) {
      form.complain("name", "may not start with '.', nor have a '/' or a control character");
    }
    item["description"] = form.text("description", "");
    for (const Bytes key : {"writers", "readers", "notify"}) {
      item[key] = read_list(form, key, check_systems_pattern);
    }
    read_lifetime(form, item);
    if (const Bytes key = spelling(form, "max-size", "max_size"); form.has(key)) {
      item["max_size"] = form.text(key);
      form.check(key, parse_size(text_at(item, "max_size")));
    }
    read_within(form, "s3", read_s3, item);
    return item;
  }

  Result<> check(const Check& check, Item& item) const override {
    const auto& membership = check.engine.context().settings.membership;
    if (membership && !membership->allows_local_files && !item.contains("s3")) {
      return fault_at("s3", {Errc::precondition_failed,
                             fmt::format("bucket '{}' needs an s3 section: a cluster keeps no file "
                                         "on one node's disk",
                                         label(item))});
    }
    const json::value* before =
        check.current != nullptr ? check.current->if_contains("s3") : nullptr;
    if (check.current != nullptr && item.contains("s3") != (before != nullptr) &&
        is_filled(check.engine, item)) {
      return fault_at("s3", {Errc::precondition_failed,
                             fmt::format("bucket '{}' has files, which cannot move to or from S3",
                                         label(item))});
    }
    keep_s3_secrets(item, check.current, secrets);
    return {};
  }

  Result<> check_harmless(engine::Engine& engine, const Item& item) const override {
    if (is_filled(engine, item)) {
      return fail(Errc::precondition_failed,
                  "bucket '{}' would be removed, but it has files; delete it by name if that is "
                  "meant",
                  label(item));
    }
    return {};
  }

  void remove(engine::Engine& engine, const Item& item, Bytes user) const override {
    ShelvedKind::remove(engine, item, user);
    note_whether_filled(engine, text_at(item, "name"), false);
  }

  void hide_secrets(Item& item) const override { hide_s3_secrets(item, secrets); }
};

}  // namespace

const Kind& buckets() {
  static const Buckets kind;
  return kind;
}

std::vector<Bucket> all_buckets(engine::Engine& engine) {
  std::vector<Bucket> all;
  std::ranges::transform(engine.shelf().all(buckets().name()), std::back_inserter(all), bucket_of);
  return all;
}

void note_whether_filled(engine::Engine& engine, Bytes bucket, bool has_files) {
  if (!has_files) {
    engine.shelf().remove(filled_kind, bucket);
  } else if (!engine.shelf().find(filled_kind, bucket)) {
    engine.shelf().put(filled_kind, bucket, "{}");
  }
}

}  // namespace waybill::definitions
