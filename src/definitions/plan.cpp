#include "definitions/plan.hpp"

namespace waybill::definitions {
namespace {

size_t rank_of(const Kind* kind) {
  return std::ranges::find(all_kinds(), kind) - all_kinds().begin();
}

class Planner {
 public:
  Planner(engine::Engine& engine, Request& request) : engine_(engine), request_(request) {}

  Result<std::vector<Change>> run() {
    std::ranges::stable_sort(request_.wanted, {},
                             [](const auto& part) { return rank_of(part.kind); });
    for (const Request::Part& part : request_.wanted) {
      wanted_.emplace(key_of(*part.kind, part.item), &part);
    }
    WAYBILL_TRY(plan_removals());
    for (const Request::Part& part : request_.wanted) {
      if (auto planned = plan_part(part); !planned) {
        planned.error().field = part.pointer + planned.error().field;
        return std::unexpected(planned.error());
      }
    }
    // Last, and what needs a thing before that thing, since a removal may take others with it.
    std::ranges::stable_sort(removals_, std::greater(),
                             [](const auto& one) { return rank_of(one.kind); });
    std::ranges::move(removals_, std::back_inserter(changes_));
    return std::move(changes_);
  }

 private:
  Result<> plan_removals() {
    std::vector<Reference> going;
    for (const Request::Part& part : request_.unwanted) {
      going.push_back({part.kind, part.item});
    }
    for (const Kind* kind : request_.pruned) {
      list(*kind, engine_, request_.host, [&](Item item) {
        if (!wanted_.contains(key_of(*kind, item))) {
          going.push_back({kind, std::move(item)});
        }
      });
    }
    for (size_t next = 0; next < going.size(); ++next) {
      const Kind& kind = *going[next].kind;
      auto current = kind.find(engine_, going[next].item);
      if (!current || !removed_.emplace(key_of(kind, *current), true).second) {
        continue;
      }
      if (!request_.removals_are_named) {
        WAYBILL_TRY(check_unnamed_removal(kind, *current));
      }
      std::ranges::move(kind.dependents(engine_, *current), std::back_inserter(going));
      removals_.push_back({&kind, std::move(current), std::nullopt});
    }
    return {};
  }

  Result<> check_unnamed_removal(const Kind& kind, const Item& item) const {
    if (&kind == &users() && text_at(item, "name") == request_.user) {
      return fail(Errc::precondition_failed, "this would remove '{}', the user who asks for it",
                  request_.user);
    }
    return kind.check_harmless(engine_, item);
  }

  Result<> check_exists(const Reference& needed) const {
    const std::string key = key_of(*needed.kind, needed.item);
    if (wanted_.contains(key) ||
        (!removed_.contains(key) && needed.kind->find(engine_, needed.item))) {
      return {};
    }
    return fault_at(
        needed.field,
        {Errc::not_found, fmt::format("'{}' names '{}', which is not among the {}{}", needed.field,
                                      text_at(needed.item, "name"), needed.kind->name(),
                                      removed_.contains(key) ? " that would be left" : "")});
  }

  Result<> plan_part(const Request::Part& part) {
    const Kind& kind = *part.kind;
    if (const Request::Part* first = wanted_.at(key_of(kind, part.item)); first != &part) {
      return first->item == part.item
                 ? Result<>()
                 : fail(Errc::malformed, "'{}' is among the {} twice, and differently",
                        kind.label(part.item), kind.name());
    }
    std::string scope(kind.name());
    if (kind.is_in_host()) {
      WAYBILL_TRY(check_exists({&vhosts(), {{"name", part.item.at("vhost")}}, "vhost"}));
      scope += text_at(part.item, "vhost");
    }
    for (const Reference& needed : kind.needs(part.item)) {
      WAYBILL_TRY(check_exists(needed));
    }
    auto current = kind.find(engine_, part.item);
    Item item = part.item;
    WAYBILL_TRY(kind.check(
        {engine_, current ? &*current : nullptr, added_[scope] += current ? 0 : 1}, item));
    if (current != item) {
      changes_.push_back({&kind, std::move(current), std::move(item)});
    }
    return {};
  }

  engine::Engine& engine_;
  Request& request_;
  TextMap<const Request::Part*> wanted_;
  TextMap<bool> removed_;
  TextMap<size_t> added_;
  std::vector<Change> changes_;
  std::vector<Change> removals_;
};

}  // namespace

std::string key_of(const Kind& kind, const Item& item) {
  std::string key(kind.name());
  for (const Bytes field : kind.identity()) {
    const json::value& value = item.at(field);
    const std::string text = value.is_string() ? std::string(value.get_string())
                                               : to_table(value.as_object()).value_or("");
    key.append(" ").append(std::to_string(text.size())).append(":").append(text);
  }
  return key;
}

Result<std::vector<Change>> plan(engine::Engine& engine, Request& request) {
  return Planner(engine, request).run();
}

void apply(engine::Engine& engine, const std::vector<Change>& changes, Bytes user) {
  for (const auto& [kind, before, after] : changes) {
    if (after) {
      kind->put(engine, *after);
    } else {
      kind->remove(engine, before.value(), user);
    }
  }
}

}  // namespace waybill::definitions
