// What a restore leaves for the broker that starts on its data. Any thread.
#pragma once

namespace waybill::storage {

// In a data folder: where a restore gathers its files. The folder is refused while this exists.
inline constexpr const char* restoring_name = "restoring";

// The document that says, in decimal, how many message ids the next start must skip. The broker
// that was backed up went on to use those, and its adapters may still speak of them.
inline constexpr const char* skipped_ids_kind = "skipped-ids";

}  // namespace waybill::storage
