#include "protocols/mqtt/subscriptions.hpp"

#include "engine/binding.hpp"
#include "engine/key_filter.hpp"

namespace waybill::mqtt {
namespace {

constexpr Bytes qos_argument = "x-qos";
constexpr Bytes identifier_argument = "x-subscription-id";
constexpr Bytes retain_argument = "x-retain-as-published";

// Up to here, trying each is quicker than looking them up.
constexpr size_t few = 8;

}  // namespace

TableWriter arguments_of(Bytes filter, const Options& options) {
  TableWriter arguments;
  arguments.text(engine::narrowing::filter, filter).integer(qos_argument, options.qos);
  if (options.identifier != 0) {
    arguments.integer(identifier_argument, options.identifier);
  }
  if (options.no_local) {
    arguments.flag(engine::narrowing::no_local, true);
  }
  if (options.retain_as_published) {
    arguments.flag(retain_argument, true);
  }
  return arguments;
}

Options options_in(Table arguments) {
  const auto up_to = [&](Bytes name, int64_t most) {
    return std::clamp<int64_t>(arguments.integer(name), 0, most);
  };
  return {.identifier = static_cast<uint32_t>(up_to(identifier_argument, max_body_size)),
          .qos = static_cast<uint8_t>(up_to(qos_argument, 2)),
          .no_local = arguments.flag(engine::narrowing::no_local),
          .retain_as_published = arguments.flag(retain_argument)};
}

Terms Subscriptions::match(Bytes key) const {
  Terms terms;
  const auto try_under = [&](Bytes start) {
    for (auto at = lower_bound(start); at != end() && at->first.starts_with(start); ++at) {
      if (engine::filter_matches(at->first, key)) {
        terms.add(at->second);
      }
    }
  };
  if (size() <= few) {
    try_under({});
    return terms;
  }
  if (const auto exact = find(key); exact != end()) {
    terms.add(exact->second);
  }
  // Any other has the key's words up to its first wildcard.
  std::string start;
  for (bool has_more = true; has_more;) {
    for (const char wildcard : {'#', '+'}) {
      start.push_back(wildcard);
      try_under(start);
      start.pop_back();
    }
    has_more = start.size() <= key.size();
    if (has_more) {
      start.append(engine::word_at(key, start.size())).push_back('.');
    }
  }
  return terms;
}

}  // namespace waybill::mqtt
