// Where the broker's own frames end, for a carrier that sends each by itself. Any thread.
#pragma once

#include "base/bytes.hpp"

namespace waybill::stomp {

// Zero if it is not whole. A heart-beat counts as a frame.
size_t first_frame_size(Bytes output);

}  // namespace waybill::stomp
