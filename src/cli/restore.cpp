#include "cli/restore.hpp"

#include "backup/restoring.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "cli/configuration.hpp"
#include "cli/merging.hpp"
#include "membership/register.hpp"

namespace waybill::cli {
namespace {

constexpr const char* one_at_a_time =
    "Never run it beside the broker that was backed up: both would deliver its messages.\n";

Time this_moment() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

std::string in_words(const backup::Description& backup) {
  return fmt::format("{} as it was at {} ({})",
                     backup.is_of_cluster()
                         ? fmt::format("a cluster of {} journals", backup.journals)
                         : "a single node",
                     TimeZone::find("UTC").value().format(backup.taken), format_size(backup.size));
}

Result<> restore_into_folder(const backup::ArchiveReader& archive, const ServeOptions& target,
                             bool may_replace) {
  backup::FolderRestore folder(target.data, may_replace);
  WAYBILL_TRY(folder.check());
  WAYBILL_TRY(archive.verify());
  WAYBILL_TRY(folder.gather(archive, this_moment()));
  const backup::Description& description = archive.description();
  if (description.is_of_cluster()) {
    std::vector<std::filesystem::path> journals;
    while (journals.size() < description.journals) {
      journals.push_back(folder.gathered(journals.size()));
    }
    WAYBILL_TRY(merge_journals(journals));
  }
  const auto aside = folder.finish(this_moment());
  WAYBILL_TRY(aside);
  fmt::print("Restored {} into {}.\n", in_words(description),
             escape_controls(target.data.string()));
  if (*aside) {
    fmt::print("What the folder had is now in {}.\n", escape_controls((*aside)->string()));
  }
  fmt::print("{}", one_at_a_time);
  return {};
}

Result<> restore_into_cluster(const backup::ArchiveReader& archive, const ServeOptions& target,
                              const membership::Settings& cluster) {
  const backup::Description& description = archive.description();
  if (!description.is_of_cluster()) {
    return fail(Errc::precondition_failed,
                "this is a single node's backup. Restore it into a folder with --data alone, and "
                "move that in with `waybill cluster import`");
  }
  const auto address = postgres::cluster_address(cluster.database);
  WAYBILL_TRY(address);
  WAYBILL_TRY(archive.verify());
  const auto left_out = backup::restore_cluster(
      archive, {*address, membership::safety_of(cluster), description.journals}, target.data,
      this_moment());
  WAYBILL_TRY(left_out);
  fmt::print("Restored {}. Now start the cluster's nodes.\n", in_words(description));
  if (*left_out > 0) {
    fmt::print("{} files that were on a node's disk are left out, since there is no --data.\n",
               *left_out);
  }
  fmt::print("{}", one_at_a_time);
  return {};
}

}  // namespace

Result<> restore(const ServeOptions& target, const RestoreOptions& options) {
  const auto archive = backup::ArchiveReader::open(options.file);
  WAYBILL_TRY(archive);
  if (options.only_check) {
    WAYBILL_TRY(archive->verify());
    fmt::print("{} is intact: {}.\n", escape_controls(options.file.string()),
               in_words(archive->description()));
    return {};
  }
  const auto configuration = configuration_of(target);
  WAYBILL_TRY(configuration);
  const bool is_for_cluster = !configuration->cluster.database.empty();
  if (is_for_cluster && options.replace) {
    return fail(Errc::malformed, "--replace is for a folder; a cluster needs a new database");
  }
  if (!is_for_cluster && target.data.empty()) {
    return fail(Errc::malformed,
                "name a data folder with --data, or a new cluster's database with --cluster");
  }
  return is_for_cluster ? restore_into_cluster(*archive, target, configuration->cluster)
                        : restore_into_folder(*archive, target, options.replace);
}

}  // namespace waybill::cli
