// Takes a schedule's backup to where it is kept, and only then deletes the oldest there. The
// engine's thread only.
#pragma once

#include "backup/taking.hpp"
#include "definitions/schedules.hpp"

namespace waybill::schedules {

using backup::Task;

// The backups of one schedule of one broker. No other file is ever deleted.
class Series {
 public:
  Series(Bytes schedule, Bytes broker_id, size_t keep);

  std::string name_for(Time taken) const;
  bool has(Bytes name) const;
  // Those that must go, now that `newest` is whole. That one stays, whatever the clock has done.
  std::vector<std::string> surplus(std::vector<std::string> names, Bytes newest) const;

 private:
  std::string start_;
  size_t keep_;
};

struct Kept {
  std::string place;  // a path, or s3://…
  size_t deleted = 0;
};

Task<> keep_in_folder(backup::Taking& taking, const Series& series,
                      const std::filesystem::path& folder, Kept& kept);
Task<> keep_in_s3(backup::Taking& taking, const Series& series,
                  const definitions::Schedule& schedule, Kept& kept);

}  // namespace waybill::schedules
