// All definitions as one JSON document: our own form, or the one that RabbitMQ exports. The
// engine's thread only.
#pragma once

#include "definitions/plan.hpp"

namespace waybill::definitions {

// The release whose API and definitions ours follow. Tools look at it to know what they may ask.
inline constexpr Bytes rabbitmq_version = "4.2.0";

// With a host, everything in the document goes there, and what is in none is left out.
Result<Request> read_document(const json::value& document, std::optional<Bytes> host, bool prunes);

struct ExportOptions {
  std::optional<Bytes> host;
  bool secrets = false;
  bool native = false;
};

json::object export_document(engine::Engine& engine, const ExportOptions& options);

}  // namespace waybill::definitions
