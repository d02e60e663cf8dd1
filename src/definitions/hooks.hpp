// A webhook's definition, for those who act on it. The engine's thread only.
#pragma once

#include "definitions/kind.hpp"

namespace waybill::definitions {

struct Hook {
  enum class Verify : uint8_t { github, jira, token };

  std::string name;
  std::string host;
  std::string exchange;
  std::optional<std::string> routing_key;  // otherwise the event's name
  Verify verify = Verify::token;
  std::string secret;  // with none, nothing gets in
  std::string user;

  bool operator==(const Hook&) const = default;
};

std::optional<Hook> find_hook(engine::Engine& engine, Bytes name);

// Those whose `field` has this value.
std::vector<Reference> hooks_with(engine::Engine& engine, Bytes field, Bytes value);

}  // namespace waybill::definitions
