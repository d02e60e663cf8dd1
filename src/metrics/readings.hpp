// What each engine knows for /metrics. The readings of several engines are put together by joining
// their lists.
#pragma once

#include "engine/engine.hpp"
#include "metrics/rows.hpp"
#include "trace/tracer.hpp"

namespace waybill::metrics {

// On the engine's thread. One engine of each node speaks for its process.
void take_readings(boost::json::object& survey, engine::Engine& engine, trace::Tracer& tracer,
                   Bytes node, bool speaks_for_node);

// On any thread. Past `most_queues`, only the fullest have series of their own.
void expose_readings(Exposition& out, const boost::json::object& survey, size_t most_queues);

}  // namespace waybill::metrics
