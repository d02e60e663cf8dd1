// Queries and answers as they pass between the engines of a cluster. Any thread.
#pragma once

#include "trace/journey.hpp"

namespace waybill::trace {

// Without its `viewer` and `queue_exists`, which each engine has its own of.
std::string transcript_of(const Query& query);
std::string transcript_of(const Answer& answer);

// Nothing if it makes no sense, as one from another version may not.
std::optional<Query> read_query(Bytes transcript);
std::optional<Answer> read_answer(Bytes transcript);

}  // namespace waybill::trace
