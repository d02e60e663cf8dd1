// Ctrl-C and its kin, for commands that have something to finish or to say first. One thread.
#pragma once

namespace waybill::remote {

// The first signal asks for an orderly end, and a second one gets its usual effect. A closed pipe
// becomes an error of the write.
void catch_signals();
bool interrupted();

}  // namespace waybill::remote
