// The [cluster] table of the configuration, and the flags and the variable that go with it. No
// error quotes the database's address, which may hold a password. One thread.
#pragma once

#include "cli/serve.hpp"
#include "cli/toml_file.hpp"
#include "membership/settings.hpp"

namespace waybill::cli {

void add_cluster(TomlFile& file, membership::Settings& settings);

// Before any thread starts. Afterwards `node` is empty only if `database` is.
Result<> complete_cluster_settings(membership::Settings& settings, const ServeOptions& options);

}  // namespace waybill::cli
