// Vacuums the tables of a cluster that are updated in place. It blocks, but blocks no journal. Any
// thread.
#pragma once

#include "postgres/database.hpp"

namespace waybill::postgres {

// Returns about how many dead rows they had.
Result<uint64_t> vacuum(Database::Address address);

}  // namespace waybill::postgres
