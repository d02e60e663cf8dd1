#include "definitions/editor.hpp"

#include <boost/range/adaptor/reversed.hpp>

namespace waybill::definitions {
namespace {

constexpr uint64_t kept_versions = 100;
constexpr size_t changes_a_turn = 1000;

Bytes action_of(const Change& change) {
  if (!change.before) {
    return "add";
  }
  return change.after ? "change" : "remove";
}

bool is_new(const json::value& secret, const json::value* before) {
  return secret != "" && (before == nullptr || *before != secret);
}

// `shown` is `after` with its secrets hidden. `before` is what was in the same place, or null.
void mark_new_secrets(json::value& shown, const json::value& after, const json::value* before) {
  if (json::object* fields = shown.if_object()) {
    const json::object* old = before != nullptr ? before->if_object() : nullptr;
    for (const auto& field : after.as_object()) {
      const json::value* was = old != nullptr ? old->if_contains(field.key()) : nullptr;
      if (json::value* kept = fields->if_contains(field.key())) {
        mark_new_secrets(*kept, field.value(), was);
      } else if (is_new(field.value(), was) && field.key() != "hashing_algorithm") {
        (*fields)[field.key() == "password_hash" ? "password" : field.key()] = "(new)";
      }
    }
  } else if (json::array* items = shown.if_array()) {
    const json::array* old = before != nullptr ? before->if_array() : nullptr;
    for (size_t index = 0; index < items->size(); ++index) {
      mark_new_secrets((*items)[index], after.at(index),
                       old != nullptr ? old->if_contains(index) : nullptr);
    }
  } else if (shown != after && is_new(after, before)) {
    shown = "(new)";
  }
}

json::object describe(const Change& change, bool hides_secrets) {
  json::object described{{"action", action_of(change)},
                         {"kind", change.kind->name()},
                         {"name", change.kind->label(change.subject())}};
  const auto add = [&](Bytes key, std::optional<Item> item) {
    if (item && hides_secrets) {
      change.kind->hide_secrets(*item);
      if (key == "after") {
        json::value shown = std::move(*item);
        const json::value before = change.before.value_or(Item());
        mark_new_secrets(shown, *change.after, &before);
        item = std::move(shown.get_object());
      }
    }
    if (item) {
      described[key] = std::move(*item);
    }
  };
  add("before", change.before);
  add("after", change.after);
  return described;
}

Change recall(const json::value& described) {
  const json::object& fields = described.as_object();
  const auto item = [&](Bytes key) {
    return fields.contains(key) ? std::optional(fields.at(key).as_object()) : std::nullopt;
  };
  return {find_kind(text_at(fields, "kind")), item("before"), item("after")};
}

// An import may have made many thousands of changes, so others get a turn now and then.
void hide_secrets_from(size_t first, json::value version, Workers& workers,
                       const std::function<void(Result<json::value>)>& reply) {
  json::array& changes = version.at("changes").as_array();
  const size_t end = std::min(first + changes_a_turn, changes.size());
  for (size_t at = first; at < end; ++at) {
    changes[at] = describe(recall(changes[at]), true);
  }
  if (end == changes.size()) {
    reply(std::move(version));
    return;
  }
  // The worker only hands it back, which ends this turn.
  workers.run(
      Worker::read, [version = std::move(version)]() mutable { return std::move(version); },
      [end, &workers, reply](json::value back) {
        hide_secrets_from(end, std::move(back), workers, reply);
      });
}

std::string summarize(const std::vector<const Change*>& changes) {
  const Change& last = *changes.back();
  const std::string one =
      fmt::format("{} {} {}", action_of(last), last.kind->name(), last.kind->label(last.subject()));
  return changes.size() == 1 ? one : fmt::format("{}, and {} more", one, changes.size() - 1);
}

// The versions come newest first, so the oldest change of each thing has the last word.
void add_opposites(const json::array& versions, Request& request) {
  std::map<std::string, Change> oldest;
  for (const json::value& version : versions) {
    for (const json::value& described :
         boost::adaptors::reverse(version.at("changes").as_array())) {
      const Change change = recall(described);
      oldest.insert_or_assign(key_of(*change.kind, change.subject()), change);
    }
  }
  request.goes_back = true;
  for (const auto& [key, change] : oldest) {
    if (!change.before) {
      request.unwanted.push_back({change.kind, change.subject()});
      continue;
    }
    // A client may have declared what JSON cannot say, and nothing is applied unread.
    const json::value before = *change.before;
    Form form(before);
    Item item = change.kind->read(form);
    if (const auto read = form.finish(false)) {
      request.wanted.push_back({change.kind, std::move(item)});
    } else {
      request.leave_out(*change.kind, *change.before, read.error());
    }
  }
}

std::unexpected<Error> unknown_version(uint64_t version) {
  return fail(Errc::not_found, "there is no version {}; the last {} are kept", version,
              kept_versions);
}

}  // namespace

json::object Report::to_json() const {
  json::array described;
  for (const Change& change : changes) {
    described.push_back(describe(change, true));
  }
  json::object report{{"ignored", waybill::to_json(ignored)}};
  report["changes"] = std::move(described);
  if (!skipped.empty()) {
    report["skipped"] = waybill::to_json(skipped);
  }
  if (version) {
    report["version"] = *version;
  }
  return report;
}

Editor::Editor(const storage::Environment& environment, engine::Engine& engine)
    : workers_(environment.workers),
      engine_(engine),
      summaries_(environment, engine.context(), "version", kept_versions),
      details_(environment, engine.context(), "version-changes", kept_versions) {}

Result<> Editor::restore() {
  WAYBILL_TRY(summaries_.restore());
  return details_.restore();
}

void Editor::change(Request request, Done done) {
  hash_passwords(std::make_shared<Pending>(Pending{std::move(request), std::move(done)}));
}

// One a job, so that logins get their turn. A password that is right already keeps its hash, which
// makes applying the same file again no change.
void Editor::hash_passwords(const std::shared_ptr<Pending>& pending) {
  std::deque<Request::Part>& wanted = pending->request.wanted;
  while (pending->next < wanted.size() && !wanted[pending->next].item.contains("password")) {
    ++pending->next;
  }
  if (pending->next == wanted.size()) {
    pending->done(carry_out(pending->request));
    return;
  }
  Item& item = wanted[pending->next].item;
  const auto user = engine_.users().find(text_at(item, "name"));
  workers_.run(
      Worker::compute,
      [current = user ? user->password : engine::PasswordHash(),
       password = std::string(text_at(item, "password"))] {
        return current.verify(password) ? current : engine::PasswordHash::of(password);
      },
      [this, pending, &item](const engine::PasswordHash& hash) {
        item.erase("password");
        item["password_hash"] = hash.text;
        item["hashing_algorithm"] = hash.algorithm;
        hash_passwords(pending);
      });
}

Result<Report> Editor::carry_out(Request& request) {
  engine_.context().run_queues();  // so that the counts of messages are settled
  auto changes = plan(engine_, request);
  WAYBILL_TRY(changes);
  Report report{std::move(*changes), std::move(request.ignored), std::move(request.skipped)};
  if (request.dry_run) {
    return report;
  }
  report.applied = !report.changes.empty();
  if (const auto lasting = apply(engine_, report.changes, request.user); !lasting.empty()) {
    record(lasting, request.user);
    report.version = summaries_.newest();
  }
  return report;
}

void Editor::record(const std::vector<const Change*>& changes, Bytes user) {
  json::object entry{{"version", summaries_.newest() + 1},
                     {"timestamp", milliseconds_of(engine_.context().clock.now())},
                     {"user", user},
                     {"summary", summarize(changes)}};
  summaries_.append(entry);
  json::array& described = entry["changes"].emplace_array();
  for (const Change* change : changes) {
    described.push_back(describe(*change, false));
  }
  details_.append(std::move(entry));
}

void Editor::go_back(uint64_t version, Request request, Done done) {
  const uint64_t newest = details_.newest();
  if (version != newest && (version > newest || !details_.has(version + 1))) {
    done(unknown_version(version));
    return;
  }
  const auto undo = [this, newest, version, request = std::move(request)](
                        const Result<json::array>& entries) -> Result<Report> {
    WAYBILL_TRY(entries);
    if (details_.newest() != newest ||
        (version < newest && (entries->empty() || entries->front().at("version") != newest))) {
      return fail(Errc::precondition_failed,
                  "the definitions are being changed just now; try again");
    }
    Request undoing = request;
    add_opposites(*entries, undoing);
    return carry_out(undoing);
  };
  details_.read(
      newest + 1, newest - version,
      [undo, done = std::move(done)](const Result<json::array>& entries) { done(undo(entries)); });
}

void Editor::list_versions(const Reply& reply) const {
  summaries_.read(UINT64_MAX, kept_versions, reply);
}

void Editor::show_version(uint64_t version, const Reply& reply) const {
  details_.read(version + 1, 1, [this, version, reply](Result<json::array> entries) {
    if (!entries || entries->empty() || entries->front().at("version") != version) {
      reply(entries ? unknown_version(version) : std::unexpected(entries.error()));
      return;
    }
    hide_secrets_from(0, std::move(entries->front()), workers_, reply);
  });
}

}  // namespace waybill::definitions
