// How files and records are framed on disk. docs/durability.md describes the same. Any thread.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "storage/position.hpp"

namespace waybill::storage {

inline constexpr uint32_t format_version = 1;

// Refuses a format from a later release.
Result<> check_format(uint64_t version, std::string_view path);

uint64_t checksum(Bytes bytes);

// Drawn when a data folder is made, and part of every checksum. It keeps another folder's files,
// and a body made to look like records, from passing.
enum class Salt : uint64_t {};

// The start of every file. Later formats keep this layout, so that they can be refused by name.
struct FileHeader {
  static constexpr uint32_t size = 40;

  uint32_t format = format_version;
  // In a segment: its own id, and where the one before it ends.
  // In the manifest: the newest segment, and the newest checkpoint.
  SegmentId segment{};
  Position position{};
  Salt salt{};

  std::string encode() const;
  static std::optional<FileHeader> decode(Bytes bytes);
};

inline constexpr const char* manifest_name = "manifest";
std::string segment_name(SegmentId segment);
std::optional<SegmentId> parse_segment_name(std::string_view name);

enum class RecordType : uint8_t {
  mark = 1,    // starts a batch: all that lies before it was synced when it was written
  restart,     // starts a run of the broker: a batch that is open here never happened
  rider,       // what a Rider wrote, behind its seat
  commit,      // ends a batch, whose records count together or not at all
  publish,     // a message and its destinations
  moved,       // a copy of such a record, made to free its segment
  removals,    // messages that left their queues for good
  purge,       // a queue was emptied
  page,        // part of a queue's index
  checkpoint,  // the state of every durable queue
};

// A record is its size, a check of the header, a check of the payload, its type, and the payload.
inline constexpr uint32_t record_header_size = 16;

struct Record {
  Extent extent;
  RecordType type;
  Bytes payload;
};

// Leaves the checks for seal_records(), so that they cost the engine's thread nothing.
inline char* start_record(char* to, RecordType type, uint32_t size) {
  put(to, size);
  put(to + record_header_size - 1, type);
  return to + record_header_size;
}

inline Bytes payload_of(const char* record, uint32_t size) {
  return {record + record_header_size, size - record_header_size};
}

// Fills in the checks of whole records that will lie at `position`.
void seal_records(std::span<char> records, Position position, Salt salt);

// The size of the record whose header is at `bytes`, if that header belongs at `position`.
std::optional<uint32_t> verify_header(const char* bytes, Position position, Salt salt);

std::optional<Record> verify_record(Bytes bytes, Position position, Salt salt);

}  // namespace waybill::storage
