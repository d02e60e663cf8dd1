// The HTTP calls about files. The engine's thread only.
#pragma once

#include "files/store.hpp"

namespace waybill::files {

inline constexpr Bytes events_path = "s3-events";

// Below /bus/files or /bus/links.
void serve_call(Depot& depot, const bus::HttpCallRef& http, const engine::User& user);
// The same, from a store that sees to the system's rights itself.
void serve_call(const std::shared_ptr<Store>& store, const bus::HttpCallRef& http,
                const std::string& system);
// MinIO's notifications.
void serve_events(Depot& depot, const bus::HttpCallRef& http);

// Stores the request's body, or renames the file if the query says so.
Task<File> write_file(Store& store, const bus::HttpCallRef& http, const Name& name, Bytes writer);
// By the query's `prefix`, `after` and `limit`.
Task<json::value> list_files(Store& store, const net::HttpRequest& request);

Result<> check_rights(bus::Bus& bus, const engine::User& user, const definitions::Bucket& bucket,
                      bool writes);

// Logs a failure of the broker's own, whose text is not for callers.
Error fit_for_caller(const Error& error);

}  // namespace waybill::files
