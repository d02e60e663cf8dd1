// `waybill files` and `waybill delete file`.
#include "remote/api.hpp"
#include "remote/bus_commands.hpp"
#include "remote/rows.hpp"

namespace waybill::remote {

Result<> list_files(const Options& options, const FileChoice& choice) {
  constexpr size_t largest_page = 1000;
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const size_t most = choice.limit > 0 ? choice.limit : SIZE_MAX;
  json::array files;
  std::string after;
  do {
    const auto page = api->get(path_of({"buckets", choice.bucket, "files"}) +
                               query_of({{"prefix", choice.key},
                                         {"after", after},
                                         {"limit", std::min(largest_page, most - files.size())}}));
    WAYBILL_TRY(page);
    for (const json::value& file : items(field(*page, "files"))) {
      files.push_back(file);
    }
    const json::value& next = field(*page, "next");
    after = next.is_string() ? std::string(next.get_string()) : "";
  } while (!after.empty() && files.size() < most);
  return print(options.json ? indented_json(std::move(files))
                            : as_table(files, {"key", "size", "stored_at", "writer", "link"}));
}

Result<> remove_file(const Options& options, const FileChoice& choice) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  WAYBILL_TRY(api->call({"DELETE", path_of({"buckets", choice.bucket, "files", choice.key})}));
  return {};
}

}  // namespace waybill::remote
