// The commands for the bus's systems, routes and alerts, and their options. Each prints its own
// result. One thread.
#pragma once

#include "remote/commands.hpp"

namespace waybill::remote {

// Each command reads only its own fields.
struct BusChoice {
  std::string kind;  // as the API's paths have it
  std::string name;
  bool all = false;
};

Result<> list_systems(const Options& options, const BusChoice& choice);
Result<> list_routes(const Options& options, const BusChoice& choice);
Result<> list_alerts(const Options& options, const BusChoice& choice);
Result<> pause_system(const Options& options, const BusChoice& choice);
Result<> resume_system(const Options& options, const BusChoice& choice);
Result<> restart_connectors(const Options& options, const BusChoice& choice);
Result<> restart_node(const Options& options, const BusChoice& choice);
Result<> remove_from_bus(const Options& options, const BusChoice& choice);

// With a name, all about that one. Otherwise `kind` may be a state.
Result<> show_adapters(const Options& options, const BusChoice& choice);
// `kind` is restart, retry, unblock or forget.
Result<> order_adapter(const Options& options, const BusChoice& choice);

struct SilenceChoice {
  std::string kind;
  std::string subject;
  bool all = false;
  std::string span = "1h";
  std::string comment;
};

Result<> silence_alerts(const Options& options, const SilenceChoice& choice);
Result<> list_silences(const Options& options);
Result<> end_silence(const Options& options, const BusChoice& choice);
Result<> test_receiver(const Options& options, const BusChoice& choice);

struct FileChoice {
  std::string bucket;
  std::string key;     // for a list, what the keys start with
  unsigned limit = 0;  // 0: all
};

Result<> list_files(const Options& options, const FileChoice& choice);
Result<> remove_file(const Options& options, const FileChoice& choice);

struct RouteTest {
  // The route and the sample's file, or else the file alone.
  std::string first;
  std::optional<std::string> second;
  std::optional<std::string> definitions;  // a file that has the route
  std::string source;
  std::optional<std::string> data_type;
  std::optional<std::string> data_action;
  std::optional<std::string> content_type;
  std::vector<std::string> headers;  // KEY=VALUE
  bool call = false;
  bool full = false;
};

Result<> test_route(const Options& options, const RouteTest& test);

}  // namespace waybill::remote
