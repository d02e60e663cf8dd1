// What the routes that look into a queue, or work on its messages, have in common. The engine's
// thread only.
#pragma once

#include "api/call.hpp"
#include "engine/selection.hpp"

namespace waybill::api {

// The queue that the path names, if the caller has the right.
Result<engine::Queue*> queue_for(const Call& call, engine::Right right);

// `filter` has the fields of a filter, each perhaps as the text of a query parameter.
Result<engine::Selection> read_selection(const Call& call, Bytes state, Form& filter);
Bytes state_of(const engine::Selection& selection);

// Lets the trace say which messages can have the selection's id, so that the others need not be
// read. `done` may come later, so it must look for its queue again.
void narrow(const CallRef& call, const engine::Queue& queue, engine::Selection selection,
            std::function<Result<>(engine::Selection)> done);

}  // namespace waybill::api
