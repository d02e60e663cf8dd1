// Turns the stays of a journey into its recipients. The parts of a split that are in one state in
// one queue become one recipient. One thread at a time.
#pragma once

#include "trace/trail.hpp"

namespace waybill::trace {

std::vector<Recipient> recipients_of(const std::vector<Trail::Stay>& stays);

}  // namespace waybill::trace
