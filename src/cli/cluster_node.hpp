// The process as a node of a cluster. Its first thread has the listeners, the cluster port and the
// signals, and each engine has a thread of its own.
#pragma once

#include "cli/serve.hpp"
#include "cli/services.hpp"

namespace waybill::cli {

// Until SIGTERM or SIGINT, or until it is retired.
Result<> serve_in_cluster(const ServeOptions& options, const Configuration& configuration);

// Joins the cluster with no listener for clients, takes the main journal, does that on its thread,
// and leaves.
Result<> run_errand_in_cluster(const ServeOptions& options, const Configuration& configuration,
                               std::function<Result<>(Node&, api::Server&)> errand);

}  // namespace waybill::cli
