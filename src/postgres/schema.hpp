// The tables and functions of a cluster, all in the schema `waybill`: see schema.cpp, and
// docs/cluster-storage.md. It blocks.
//
// A row of `journals` is that journal's fence. A node takes the journal with
//   SELECT unblock(N);  -- a statement of its own
//   UPDATE journals SET run = nextval('runs') WHERE number = N AND run = ...;
// and then opens a JournalStore, which makes sure that this has reached the standby.
#pragma once

#include "postgres/database.hpp"

namespace waybill::postgres {

inline constexpr int schema_version = 1;
// The most bytes of a file in one row: with its header, that fills a page.
inline constexpr size_t slice_size = 8112;

// The SQLSTATEs of `fence` and of the safety check.
inline constexpr Bytes fenced_state = "WB001";
inline constexpr Bytes unsafe_state = "WB002";

// With a journal's number, the advisory lock by which a backup keeps its parts from being dropped.
inline constexpr int sweeping_lock = 7700002;

// What a commit must have reached before it counts.
enum class Safety : uint8_t { standby, single_database };
enum class Purpose : uint8_t { serve, import };

// Refuses a set-up that could lose a commit, makes the schema if there is none, and refuses a newer
// one. Several nodes may do that at once. Returns the number of journals, which is `journal_count`
// only in a new cluster. It fails with Errc::io while the database is away, which is worth another
// try. Any other failure is a refusal, with its cause.
Result<size_t> prepare_schema(Database& database, Safety safety, size_t journal_count,
                              Purpose purpose = Purpose::serve);

// For Database::run_and_check(): a statement that fails unless the commit before it was safe.
const std::string& safety_check(Safety safety);

}  // namespace waybill::postgres
