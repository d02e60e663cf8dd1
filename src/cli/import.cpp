#include "cli/import.hpp"

#include "base/quantities.hpp"
#include "cli/node.hpp"
#include "definitions/buckets.hpp"
#include "files/folder.hpp"
#include "membership/register.hpp"
#include "postgres/import.hpp"

namespace waybill::cli {
namespace {

Result<> check_is_fit(Node& node) {
  const storage::DataFolder& folder = node.folder();
  const auto kinds = folder.catalog().kinds();
  WAYBILL_TRY(kinds);
  if (std::ranges::count(*kinds, "adapter") > 0) {
    return fail(Errc::precondition_failed, "{} is the data folder of an adapter, not of a hub",
                folder.path().string());
  }
  for (const definitions::Bucket& bucket : definitions::all_buckets(node.engine())) {
    if (!bucket.s3) {
      return fail(Errc::precondition_failed,
                  "bucket '{}' keeps its files in the data folder, and a cluster needs S3. Start "
                  "the node, download the files, delete the bucket, define it with an s3 section "
                  "and upload them again",
                  bucket.name);
    }
  }
  WAYBILL_TRY(folder.catalog().verify());
  // A missing file can be put back here, but not in the database. Mere damage is copied.
  const auto findings = node.engine().verify();
  WAYBILL_TRY(findings);
  for (const std::string& finding : *findings) {
    log_warning("{}", finding);
  }
  return {};
}

Result<> copy_index_of_files(const std::filesystem::path& data, storage::Catalog& catalog) {
  const std::filesystem::path file = data / files::folder_name / files::index_name;
  if (std::error_code unknown; !std::filesystem::exists(file, unknown)) {
    return {};
  }
  auto index = files::Index::open(file);
  WAYBILL_TRY(index);
  return index->copy_to(catalog);
}

}  // namespace

Result<> import_into_cluster(const ServeOptions& options) {
  const auto configuration = configuration_of(options);
  WAYBILL_TRY(configuration);
  const membership::Settings& cluster = configuration->cluster;
  if (cluster.database.empty()) {
    return fail(Errc::malformed,
                "name the database with --cluster, or with cluster.database in the configuration");
  }
  const auto address = postgres::cluster_address(cluster.database);
  WAYBILL_TRY(address);

  const auto node = Node::open(options.data, Node::Purpose::verify, {});
  WAYBILL_TRY(node);
  WAYBILL_TRY(check_is_fit(**node));
  const auto bytes = postgres::import_folder(
      (*node)->folder(),
      {*address, membership::safety_of(cluster),
       cluster.journals.value_or(membership::Settings::usual_journals),
       [&](storage::Catalog& catalog) { return copy_index_of_files(options.data, catalog); }});
  WAYBILL_TRY(bytes);
  fmt::print(
      "Imported {} ({}). Now start the cluster's nodes.\n"
      "Do not serve this folder as a single node again: its messages would be delivered twice.\n",
      options.data.string(), format_size(*bytes));
  return {};
}

}  // namespace waybill::cli
