#include "schedules/duties.hpp"

#include "postgres/vacuum.hpp"
#include "schedules/keeping.hpp"
#include "storage/vacuum.hpp"

namespace waybill::schedules {
namespace {

using definitions::Schedule;

Task<json::object> back_up(const Duties& duties, const Schedule& schedule) {
  const auto folder = duties.folder_for_backups();
  if (!schedule.s3 && !folder) {
    co_return std::unexpected(folder.error());
  }
  const Series series(schedule.name, duties.source.depot.bus().engine().id(), schedule.keep);
  Kept kept;
  auto running = backup::Taking::run(duties.source, [&](backup::Taking& taking) {
    return schedule.s3 ? keep_in_s3(taking, series, schedule, kept)
                       : keep_in_folder(taking, series, *folder, kept);
  });
  const auto taken = co_await running;
  WAYBILL_CO_TRY(taken);
  json::object figures{
      {"file", kept.place}, {"bytes", taken->size}, {"backups_deleted", kept.deleted}};
  co_return figures;
}

Task<json::object> expire_files(files::Expiry& expiry) {
  const auto count = co_await expiry.catch_up();
  WAYBILL_CO_TRY(count);
  json::object figures{{"files_deleted", *count}};
  co_return figures;
}

// On the worker that has the database, so that its other jobs pass between the steps.
Task<uint64_t> vacuum_in_steps(files::Depot& depot, Worker worker,
                               const std::function<Result<uint64_t>()>& step) {
  for (uint64_t total = 0;;) {
    const auto freed =
        co_await backup::on_worker(depot.clock(), depot.bus().workers(), worker, std::ref(step));
    WAYBILL_CO_TRY(freed);
    if (*freed == 0 || depot.is_stopping()) {
      co_return total;
    }
    total += *freed;
  }
}

Task<json::object> vacuum_node(const backup::Source& source) {
  const std::function<Result<uint64_t>()> of_catalog = [&] {
    return storage::vacuum_some(source.local.value().catalog.file());
  };
  const std::function<Result<uint64_t>()> of_index = [&]() -> Result<uint64_t> {
    const auto folder = source.depot.folder_in_use();
    WAYBILL_TRY(folder);
    return *folder != nullptr ? (*folder)->index().vacuum_some() : 0;
  };
  const auto catalog = co_await vacuum_in_steps(source.depot, Worker::commit, of_catalog);
  WAYBILL_CO_TRY(catalog);
  Result<uint64_t> index = 0;
  if (!source.depot.stores().empty()) {
    index = co_await vacuum_in_steps(source.depot, Worker::files, of_index);
  }
  WAYBILL_CO_TRY(index);
  json::object figures{{"bytes_freed", *catalog + *index}};
  co_return figures;
}

Task<json::object> vacuum_cluster(const backup::Source& source) {
  net::SideThread thread(source.depot.bus().loop(), "vacuum");
  auto vacuuming =
      backup::on_side(source.depot.clock(), thread, [url = source.database]() -> Result<uint64_t> {
        const auto address = postgres::cluster_address(url);
        WAYBILL_TRY(address);
        return postgres::vacuum(*address);
      });
  const auto rows = co_await vacuuming;
  WAYBILL_CO_TRY(rows);
  json::object figures{{"dead_rows", *rows}};
  co_return figures;
}

}  // namespace

Task<json::object> Duties::perform(const Schedule& schedule) const {
  switch (schedule.does) {
    case Schedule::Does::expire_journeys:
      return backup::eventually<json::object>(source.depot.clock(), expire_journeys);
    case Schedule::Does::expire_files:
      return expire_files(files);
    case Schedule::Does::vacuum:
      return source.local ? vacuum_node(source) : vacuum_cluster(source);
    case Schedule::Does::backup:
      break;
  }
  return back_up(*this, schedule);
}

Result<std::filesystem::path> Duties::folder_for_backups() const {
  if (backups_folder.empty() && !source.local) {
    return fail(Errc::precondition_failed,
                "a cluster keeps nothing on one node's disk: give the schedule an s3 section, or "
                "set backups.folder to a folder that all nodes share");
  }
  const auto folder = backups_folder.empty() ? source.data_folder / "backups" : backups_folder;
  return std::filesystem::absolute(folder).lexically_normal();
}

}  // namespace waybill::schedules
