#include "base/error.hpp"

#include <cstdlib>

#include "base/log.hpp"

namespace waybill {

void broken_invariant(std::source_location where) {
  log_error("internal error at {}:{}; stopping so that stored data stays whole", where.file_name(),
            where.line());
  std::abort();
}

}  // namespace waybill
