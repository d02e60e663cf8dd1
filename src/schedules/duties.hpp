// What schedules do. The engine's thread only.
#pragma once

#include "backup/source.hpp"
#include "definitions/schedules.hpp"
#include "files/expiry.hpp"

namespace waybill::schedules {

struct Duties {
  using Reply = std::function<void(Result<json::object>)>;

  // Gives the figures of the run. The schedule must outlive it.
  backup::Task<json::object> perform(const definitions::Schedule& schedule) const;
  // Of those without `s3`. It fails where no folder would be safe.
  Result<std::filesystem::path> folder_for_backups() const;

  backup::Source source;
  std::filesystem::path backups_folder;  // as configured, if it is
  files::Expiry& files;
  // In every journal.
  std::function<void(Reply)> expire_journeys;
};

}  // namespace waybill::schedules
