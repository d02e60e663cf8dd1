// `waybill adapter --enrol`: it trades a token for the adapter's settings, and writes its file. The
// process's first thread.
#pragma once

#include "cli/adapter.hpp"

namespace waybill::cli {

// It tries until the hub answers. It does nothing if the file exists.
Result<> enrol(const AdapterOptions& options);

}  // namespace waybill::cli
