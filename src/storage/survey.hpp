// What a journal's folder holds, found without changing it. It blocks: for start-up, and for the
// offline check.
#pragma once

#include <map>

#include "storage/segment_reader.hpp"

namespace waybill::storage {

class Survey {
 public:
  using DamageVisitor = std::function<void(const std::string& sentence)>;

  // Fails on a missing segment, a newer format, or another folder's files.
  static Result<Survey> take(const SegmentReader& reader, DamageVisitor on_damage);

  bool is_new() const { return ends_.empty(); }
  // Where the journal ends, once a torn tail is cut off.
  Position end() const;
  // Where the newest checkpoint is said to be. Nothing if there is none.
  std::optional<Position> checkpoint() const { return checkpoint_; }
  // Of every segment file, spill included.
  const std::map<SegmentId, uint64_t>& sizes() const { return sizes_; }

  // Visits the journal's records from a position on, or all that are left of them, and reports the
  // damage between.
  Result<> replay(std::optional<Position> from, const SegmentReader::Visitor& visit);

  void report(const std::string& damage) const { on_damage_(damage); }
  std::unexpected<Error> missing(SegmentId segment) const;

 private:
  Survey(const SegmentReader& reader, DamageVisitor on_damage)
      : reader_(reader), on_damage_(std::move(on_damage)) {}

  Result<std::optional<FileHeader>> header_of(SegmentId segment) const;
  Result<> find_newest(std::optional<SegmentId> promised);
  Result<uint32_t> find_end(SegmentId segment) const;
  Result<bool> step_back(bool must_be_whole);
  Result<> find_checkpoint();

  SegmentReader reader_;
  DamageVisitor on_damage_;
  std::map<SegmentId, uint64_t> sizes_;
  std::map<SegmentId, uint32_t> ends_;  // of the newest segments, as far back as was needed
  std::optional<Position> checkpoint_;
};

}  // namespace waybill::storage
