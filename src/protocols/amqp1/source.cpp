#include "protocols/amqp1/source.hpp"

#include "base/text.hpp"

namespace waybill::amqp1 {
namespace {

struct FilterType {
  bool describes(const Value& filter) const {
    const Value descriptor = value_in(filter.descriptor);
    return descriptor.text() == name ||
           (descriptor.type == Type::uint64 && descriptor.bits() == code);
  }

  Bytes name;
  uint64_t code;
};

constexpr FilterType selector_filter{"apache.org:selector-filter:string", 0x468C'0000'0004};
constexpr FilterType no_local_filter{"apache.org:no-local-filter:list", 0x468C'0000'0003};

// One that was left out of the answer, as the specification allows, would mostly go unnoticed.
Result<> read_filters(const Value& filters, jms::Subscription& subscription) {
  for (Items items(filters); items.has_more();) {
    const Bytes name = items.next().text();
    const Value filter = items.next();
    if (selector_filter.describes(filter) && filter.is_text() && subscription.selector.empty()) {
      subscription.selector = filter.text();
    } else if (no_local_filter.describes(filter)) {
      subscription.no_local = true;
    } else if (!filter.is_null()) {
      return fail(Errc::not_implemented,
                  "the filter '{}' is not supported: a source may have one {} and one {}",
                  cut_between_characters(name, 64), selector_filter.name, no_local_filter.name);
    }
  }
  return {};
}

}  // namespace

Source::Source(const Value& source) {
  const auto fields = fields_of<11>(source);
  address = fields[0].text();
  is_durable = fields[1].uint32() != 0;
  is_dynamic = fields[4].is_true();
  copies = fields[6].text() == "copy";
  filters = fields[7];
  default_outcome = fields[8];
  capabilities = fields[10];
}

Result<> Source::describe(const Attach& attach, jms::Subscription& subscription) const {
  if (subscription.from.front().is_queue()) {
    subscription.browses = copies;
  } else {
    subscription.is_durable = is_durable;
    subscription.is_shared = capabilities.offers("shared");
    subscription.is_global = subscription.is_shared && capabilities.offers("global");
  }
  if (subscription.is_shared || subscription.is_durable) {
    subscription.name = subscription_name(attach.name);
  }
  for (const Bytes name : {"priority", "rabbitmq:priority"}) {
    subscription.priority = attach.properties[name].integer().value_or(subscription.priority);
  }
  return read_filters(filters, subscription);
}

Bytes subscription_name(Bytes link_name) {
  return link_name.substr(0, link_name.find('|'));
}

std::optional<engine::Outcome> outcome_of(const Value& state) {
  using engine::Outcome;
  switch (state.described()) {
    case Descriptor::accepted:
      return Outcome::acknowledge;
    case Descriptor::rejected:
      return Outcome::reject;
    case Descriptor::released:
      return Outcome::unseen;
    case Descriptor::modified: {
      const auto [has_failed, is_undeliverable] = fields_of<2>(state);
      if (is_undeliverable.is_true()) {
        return Outcome::give_up;
      }
      return has_failed.is_true() ? Outcome::requeue : Outcome::unseen;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace waybill::amqp1
