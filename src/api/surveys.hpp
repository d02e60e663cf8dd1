// What each engine of a cluster knows for one answer, as JSON that can be added up. The engine's
// thread only.
#pragma once

#include "api/view.hpp"

namespace waybill::api {

// Numbers are added, flags are true if either is, lists are joined, and objects go key by key. Of
// two texts, the first stays.
void add_up(json::value& sum, const json::value& more);

// What a survey has under that key, which it need not have.
const json::object& object_in(const json::object& survey, Bytes key);
const json::array& array_in(const json::object& survey, Bytes key);

// Puts the message_stats of a meter that every engine has into a survey.
void survey_meter(json::object& survey, const Call& call, Bytes key, const engine::Meter& meter,
                  bool of_exchange = false);
// Their sum, or that meter's own on a single node.
void set_surveyed_stats(View& view, const Call& call, Bytes key, const engine::Meter& meter,
                        bool of_exchange = false);

}  // namespace waybill::api
