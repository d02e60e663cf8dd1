#include "definitions/clashes.hpp"

#include "definitions/alerting.hpp"
#include "definitions/bus_fields.hpp"

namespace waybill::definitions {
namespace {

Clash clash(const Change& change, Bytes key, std::string text) {
  return {&change, fault_at(key, {Errc::precondition_failed, std::move(text)}).error()};
}

class Outlook {
 public:
  Outlook(engine::Engine& engine, std::span<const Change> changes)
      : engine_(engine), changes_(changes) {
    for (const Change& change : changes) {
      last_changes_[key_of(*change.kind, change.subject())] = &change;
    }
  }

  // What is changed has had its needs checked.
  std::optional<Clash> find_removal_of_what_is_named() const {
    std::optional<Clash> found;
    for (const Kind* kind :
         {&systems(), &routes(), &buckets(), &telegram_bots(), &alert_receivers()}) {
      list_unchanged(*kind, [&](const Item& item) {
        for (const Reference& needed : kind->needs(item)) {
          const Change* change = find_change(*needed.kind, needed.item);
          if (change != nullptr && !change->after && !found) {
            found = {change, still_named(needed.kind->label(needed.item), {kind, item})};
          }
        }
      });
    }
    return found;
  }

  std::optional<Clash> find_shared_user() const {
    TextMap<std::string> addresses;  // by user
    list_unchanged(systems(), [&](const Item& item) {
      addresses.emplace(text_at(item, "user"), text_at(item, "address"));
    });
    for (const Change& change : changes_) {
      if (change.kind != &systems() || !change.after || change.after->at("user") == "") {
        continue;
      }
      const Bytes user = text_at(*change.after, "user");
      if (const auto [first, is_new] = addresses.emplace(user, text_at(*change.after, "address"));
          !is_new) {
        return clash(change, "user",
                     fmt::format("the user '{}' logs in for the system '{}', and a user can have "
                                 "only one",
                                 user, first->second));
      }
    }
    return std::nullopt;
  }

  std::optional<Clash> find_taken_name() const {
    for (const Change& change : changes_) {
      if (!change.after || (change.kind != &systems() && change.kind != &routes())) {
        continue;
      }
      const Bytes key = change.kind->identity().front();
      for (const std::string& name : change.kind == &routes()
                                         ? queues_of_route(*change.after)
                                         : std::vector{std::string(text_at(*change.after, key))}) {
        if (is_taken(queues(), name)) {
          return in_the_way(change, key, engine::Destination::Kind::queue, name);
        }
        if (is_taken(exchanges(), engine::bus_exchange)) {
          return in_the_way(change, key, engine::Destination::Kind::exchange, engine::bus_exchange);
        }
      }
    }
    return std::nullopt;
  }

 private:
  const Change* find_change(const Kind& kind, const Item& item) const {
    return find_in(last_changes_, key_of(kind, item));
  }

  void list_unchanged(const Kind& kind, const std::function<void(const Item&)>& visit) const {
    kind.list(engine_, nullptr, [&](const Item& item) {
      if (find_change(kind, item) == nullptr) {
        visit(item);
      }
    });
  }

  // Even by one that the plan removes, since removals come last.
  bool is_taken(const Kind& kind, Bytes name) const {
    const Item identity{{"vhost", engine::bus_host}, {"name", name}};
    return find_change(kind, identity) != nullptr || kind.find(engine_, identity);
  }

  static Clash in_the_way(const Change& change, Bytes key, engine::Destination::Kind kind,
                          Bytes name) {
    return clash(
        change, key,
        fmt::format("the bus needs the name of the {} for '{}'; delete or rename that first",
                    engine::describe(kind, name, engine::bus_host),
                    change.kind->label(change.subject())));
  }

  engine::Engine& engine_;
  std::span<const Change> changes_;
  TextMap<const Change*> last_changes_;
};

}  // namespace

std::optional<Clash> find_clash(engine::Engine& engine, std::span<const Change> changes) {
  const auto has = [&](const auto& holds) { return std::ranges::any_of(changes, holds); };
  const bool removes = has([](const Change& one) { return !one.after && !one.kind->is_in_host(); });
  const bool has_systems = has([](const Change& one) { return one.kind == &systems(); });
  if (!removes && !has_systems && !has([](const Change& one) { return one.kind == &routes(); })) {
    return std::nullopt;
  }
  const Outlook outlook(engine, changes);
  auto found = removes ? outlook.find_removal_of_what_is_named() : std::nullopt;
  if (!found && has_systems) {
    found = outlook.find_shared_user();
  }
  return found ? found : outlook.find_taken_name();
}

}  // namespace waybill::definitions
