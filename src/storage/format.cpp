#include "storage/format.hpp"

#include <xxhash.h>
#if defined(__x86_64__)
#include <xxh_x86dispatch.h>  // uses the widest vectors that the processor has
#endif

#include "base/text.hpp"

namespace waybill::storage {
namespace {

constexpr Bytes magic("WAYBILL\0", 8);
constexpr size_t payload_check_size = 7;
constexpr std::string_view journal_suffix = ".segment";
constexpr std::string_view spill_suffix = ".spill";
constexpr size_t name_digits = 10;

uint64_t header_hash(const char* record, Position position, Salt salt) {
  const uint64_t size = load<uint32_t>(record);
  const uint64_t type = load<uint8_t>(record + record_header_size - 1);
  const std::array fields{std::to_underlying(position), size << 8 | type};
  return XXH3_64bits_withSeed(fields.data(), sizeof fields, std::to_underlying(salt));
}

}  // namespace

Result<> check_format(uint64_t version, std::string_view path) {
  if (version > format_version) {
    return fail(Errc::not_implemented,
                "{} has format {}, but this Waybill reads formats up to {}: use the newer release "
                "that wrote it",
                path, version, format_version);
  }
  return {};
}

uint64_t checksum(Bytes bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string FileHeader::encode() const {
  std::string bytes(size, '\0');
  char* end = put(put(put(put(put_bytes(bytes.data(), magic), format), segment), position), salt);
  put(end, checksum(Bytes(bytes.data(), end)));
  return bytes;
}

std::optional<FileHeader> FileHeader::decode(Bytes bytes) {
  ByteReader reader(bytes);
  const bool ours = reader.bytes(magic.size()) == magic;
  const FileHeader header{reader.read<uint32_t>(), reader.read<SegmentId>(),
                          reader.read<Position>(), reader.read<Salt>()};
  const bool intact = reader.read<uint64_t>() == checksum(bytes.substr(0, size - 8));
  return ours && intact && reader.ok() ? std::optional(header) : std::nullopt;
}

std::string segment_name(SegmentId segment) {
  return fmt::format("{:0{}}{}", std::to_underlying(segment) & ~spill_bit, name_digits,
                     in_journal(segment) ? journal_suffix : spill_suffix);
}

std::optional<SegmentId> parse_segment_name(std::string_view name) {
  const auto number = parse_number<uint32_t>(name.substr(0, name_digits));
  const SegmentId segment{number.value_or(0) | (name.ends_with(spill_suffix) ? spill_bit : 0)};
  return segment_name(segment) == name ? std::optional(segment) : std::nullopt;
}

void seal_records(std::span<char> records, Position position, Salt salt) {
  for (size_t offset = 0; offset < records.size();) {
    char* record = &records[offset];
    const auto size = load<uint32_t>(record);
    const uint64_t hash = header_hash(record, position + offset, salt);
    const uint64_t payload_check = hash ^ checksum(payload_of(record, size));
    put(record + 4, static_cast<uint32_t>(hash >> 32));
    std::memcpy(record + 8, &payload_check, payload_check_size);
    offset += size;
  }
}

std::optional<uint32_t> verify_header(const char* bytes, Position position, Salt salt) {
  const auto size = load<uint32_t>(bytes);
  const auto type = load<RecordType>(bytes + record_header_size - 1);
  const bool valid = type >= RecordType::mark && type <= RecordType::checkpoint &&
                     size >= record_header_size &&
                     load<uint32_t>(bytes + 4) == header_hash(bytes, position, salt) >> 32;
  return valid ? std::optional(size) : std::nullopt;
}

std::optional<Record> verify_record(Bytes bytes, Position position, Salt salt) {
  const char* record = bytes.data();
  if (bytes.size() < record_header_size || verify_header(record, position, salt) != bytes.size()) {
    return std::nullopt;
  }
  const Bytes payload = bytes.substr(record_header_size);
  const uint64_t payload_check = header_hash(record, position, salt) ^ checksum(payload);
  if (std::memcmp(record + 8, &payload_check, payload_check_size) != 0) {
    return std::nullopt;
  }
  return Record{{position, static_cast<uint32_t>(bytes.size())},
                load<RecordType>(record + record_header_size - 1),
                payload};
}

}  // namespace waybill::storage
