// What a viewer is not told: the words of a failure that may quote the message. The engine's thread
// only.
#pragma once

#include "api/call.hpp"

namespace waybill::api {

// It sees everybody's messages only by its tag `viewer`.
bool is_mere_viewer(const Call& call);

// For a cause, "CODE TEXT: WORDS", and for an alert, "TEXT: CODE WORDS".
Bytes without_quotations(Bytes text);

}  // namespace waybill::api
