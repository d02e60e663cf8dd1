#include "definitions/editor.hpp"

namespace waybill::definitions {
namespace {

constexpr uint64_t kept_versions = 100;

Bytes action_of(const Change& change) {
  if (!change.before) {
    return "add";
  }
  return change.after ? "change" : "remove";
}

const Item& subject_of(const Change& change) {
  return change.after ? *change.after : change.before.value();
}

json::object describe(const Change& change, bool hides_secrets) {
  json::object described{{"action", action_of(change)},
                         {"kind", change.kind->name()},
                         {"name", change.kind->label(subject_of(change))}};
  const auto add = [&](Bytes key, std::optional<Item> item) {
    if (item && hides_secrets) {
      const json::value* hash = item->if_contains("password_hash");
      const bool is_new = key == "after" && hash != nullptr && *hash != "" &&
                          (!change.before || change.before->at("password_hash") != *hash);
      change.kind->hide_secrets(*item);
      if (is_new) {
        (*item)["password"] = "(new)";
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

std::string summarize(const std::vector<Change>& changes) {
  const Change& last = changes.back();
  const std::string one = fmt::format("{} {} {}", action_of(last), last.kind->name(),
                                      last.kind->label(subject_of(last)));
  return changes.size() == 1 ? one : fmt::format("{}, and {} more", one, changes.size() - 1);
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
  std::vector<Request::Part>& wanted = pending->request.wanted;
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
  Report report{std::move(*changes), std::move(request.ignored)};
  if (!request.dry_run && !report.changes.empty()) {
    apply(engine_, report.changes, request.user);
    record(report.changes, request.user);
    report.version = summaries_.newest();
  }
  return report;
}

void Editor::record(const std::vector<Change>& changes, Bytes user) {
  json::object entry{{"version", summaries_.newest() + 1},
                     {"timestamp", engine_.context().clock.now().time_since_epoch().count()},
                     {"user", user},
                     {"summary", summarize(changes)}};
  summaries_.append(entry);
  json::array& described = entry["changes"].emplace_array();
  for (const Change& change : changes) {
    described.push_back(describe(change, false));
  }
  details_.append(std::move(entry));
}

void Editor::go_back(uint64_t version, Request request, Done done) {
  const uint64_t newest = details_.newest();
  if (version != newest && (version > newest || !details_.has(version + 1))) {
    done(unknown_version(version));
    return;
  }
  details_.read(
      newest + 1, newest - version,
      [this, newest, version, request = std::move(request),
       done = std::move(done)](const Result<json::array>& entries) mutable {
        if (!entries) {
          done(std::unexpected(entries.error()));
          return;
        }
        if (details_.newest() != newest ||
            (version < newest && (entries->empty() || entries->front().at("version") != newest))) {
          done(fail(Errc::precondition_failed,
                    "the definitions are being changed just now; try again"));
          return;
        }
        // They come newest first, so the oldest change of each thing has the last word.
        std::map<std::string, Change> oldest;
        for (const json::value& entry : *entries) {
          for (const json::value& described : entry.at("changes").as_array()) {
            const Change change = recall(described);
            oldest.insert_or_assign(key_of(*change.kind, subject_of(change)), change);
          }
        }
        for (const auto& [key, change] : oldest) {
          (change.before ? request.wanted : request.unwanted)
              .push_back({change.kind, change.before.value_or(subject_of(change))});
        }
        done(carry_out(request));
      });
}

void Editor::list_versions(const Reply& reply) const {
  summaries_.read(UINT64_MAX, kept_versions, reply);
}

void Editor::show_version(uint64_t version, const Reply& reply) const {
  details_.read(version + 1, 1, [version, reply](Result<json::array> entries) {
    if (!entries || entries->empty() || entries->front().at("version") != version) {
      reply(entries ? unknown_version(version) : std::unexpected(entries.error()));
      return;
    }
    for (json::value& described : entries->front().at("changes").as_array()) {
      described = describe(recall(described), true);
    }
    reply(std::move(entries->front()));
  });
}

}  // namespace waybill::definitions
