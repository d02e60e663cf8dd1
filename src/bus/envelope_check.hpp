// Checks the envelope of a message that a system sends, and completes it. Any thread.
#pragma once

#include "bus/directory.hpp"
#include "net/http.hpp"

namespace waybill::bus {

// The second text must be in lower case.
bool starts_in_any_case(Bytes text, Bytes start);

// A stored header's name under an installation's prefix.
std::string installed_name(Bytes stored, Bytes prefix);
// The other way, for a message's headers. One whose name would not fit is left out.
TableWriter under_stored_names(Table headers, Bytes prefix);
// AMQP clients put a character set where HTTP has a compression.
bool is_compression(Bytes content_encoding);

// The message gets its headers under their stored names, its source, id, priority and time, and is
// made persistent. Returns whether it brought an id of its own.
Result<bool> complete_envelope(engine::Publication& publication, const System& source,
                               const Settings& settings, Bytes prefix);

}  // namespace waybill::bus
