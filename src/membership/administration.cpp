#include "membership/administration.hpp"

#include <array>

namespace waybill::membership {

std::string_view name_of(NodeState state) {
  constexpr std::array names{"running", "stopping", "retiring", "stopped", "dead"};
  return names.at(std::to_underlying(state));
}

}  // namespace waybill::membership
