// Topology as the catalog keeps it. A document is a field table, so that any name and any typed
// argument comes back exactly. The engine's thread only.
#pragma once

#include <map>

#include "engine/virtual_host.hpp"

namespace waybill::engine {

using Document = storage::Catalog::Change;
using VirtualHosts = std::map<std::string, std::shared_ptr<VirtualHost>, std::less<>>;

Document document_of(const VirtualHost& host);
Document document_of(const VirtualHost& host, const Policy& policy);
Document document_of(const Exchange& exchange);
Document document_of(const Queue& queue);
Document document_of(const Binding& binding);
Document document_of(const RetryPolicy& policy);
// Of a queue's parked messages. In a cluster, only its home has that.
Document causes_document(const Queue& queue);
Document queue_counter_document(uint64_t next_id);

inline Document removal_of(Document document) {
  document.body.reset();
  return document;
}

// For a follower's copy of the definitions. A document that it has already changes nothing.
void apply_topology(const Document& document, Context& context, VirtualHosts& hosts);
// Each comes after those that it needs.
void list_topology(const Context& context, const VirtualHosts& hosts, std::vector<Document>& out);

// At start-up: it blocks.
Result<> restore_topology(storage::Catalog& catalog, Context& context, VirtualHosts& hosts);

}  // namespace waybill::engine
