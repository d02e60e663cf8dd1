#include "engine/user.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "engine/virtual_host.hpp"

namespace waybill::engine {

Result<Pattern> Grant::compile(Bytes text, Bytes user, Bytes host) {
  std::string expanded(text);
  boost::replace_all(expanded, "{username}", Pattern::quote(user));
  boost::replace_all(expanded, "{vhost}", Pattern::quote(host));
  return Pattern::compile(text.empty() ? "^$" : expanded);
}

bool User::has_tag(Bytes tag) const {
  return std::ranges::count(tags, tag) > 0;
}

bool User::has_role(Role role) const {
  if (role == Role::management) {
    return std::ranges::any_of(role_names, [&](Bytes tag) { return has_tag(tag); });
  }
  return has_tag(role_names.at(std::to_underlying(role))) || has_tag("administrator");
}

bool User::may_enter(const std::string& host) const {
  return unrestricted || (!system.empty() && host == bus_host) ||
         grants.contains({host, std::nullopt});
}

Result<> User::check(Right right, const VirtualHost& host, Destination::Kind kind,
                     Bytes resource) const {
  const Bytes spelled =
      kind == Destination::Kind::exchange && resource.empty() ? "amq.default" : resource;
  if (!system.empty() && host.name() == bus_host &&
      (kind == Destination::Kind::queue ? resource == system && right != Right::write
                                        : resource == bus_exchange && right != Right::read)) {
    return {};
  }
  const auto found = grants.find({host.name(), std::nullopt});
  const size_t index = std::to_underlying(right);
  if (found == grants.end() ? unrestricted : found->second.patterns.at(index).matches(spelled)) {
    return {};
  }
  return fail(Errc::access_refused, "{} access to {} refused for user '{}'", right_names.at(index),
              host.describe(kind, spelled), name);
}

const Grant* User::find_key_grant(const Destination& exchange) const {
  const auto found = grants.find({exchange.host().name(), exchange.name()});
  return found == grants.end() ? nullptr : &found->second;
}

Result<> User::check_key(Right right, const Destination& exchange, Bytes key) const {
  const Grant* given = find_key_grant(exchange);
  const size_t index = std::to_underlying(right);
  if (given == nullptr || given->patterns.at(index).matches(key)) {
    return {};
  }
  return fail(Errc::access_refused, "{} access to topic '{}' in {} refused for user '{}'",
              right_names.at(index), key, exchange.describe(), name);
}

Result<> User::check_claimed_name(const Properties& properties) const {
  const Bytes claimed = properties.get(Property::user_id);
  if (properties.has(Property::user_id) && claimed != name && !has_tag("impersonator")) {
    return fail(Errc::precondition_failed,
                "user_id property set to '{}' but authenticated user was '{}'", claimed, name);
  }
  return {};
}

void User::grant(const Scope& scope, const std::array<Bytes, 3>& texts) {
  Grant& given = grants[scope];
  for (size_t index = 0; index < texts.size(); ++index) {
    given.texts.at(index) = texts.at(index);
    given.patterns.at(index) =
        Grant::compile(texts.at(index), name, scope.first).value_or(Pattern());
  }
}

}  // namespace waybill::engine
