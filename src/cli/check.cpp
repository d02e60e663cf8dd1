#include "cli/check.hpp"

#include "base/text.hpp"
#include "cli/node.hpp"

namespace waybill::cli {

Result<> check(const std::filesystem::path& data) {
  set_log_level(LogLevel::off);
  auto node = Node::open(data, Node::Purpose::verify, {});
  WAYBILL_TRY(node);
  WAYBILL_TRY((*node)->folder().catalog().verify());
  auto findings = (*node)->engine().verify();
  WAYBILL_TRY(findings);
  for (const std::string& finding : *findings) {
    fmt::print("{}\n", escape_controls(finding));
  }
  if (!findings->empty()) {
    return fail(Errc::damaged, "{} is damaged in {} {}", data.string(), findings->size(),
                findings->size() == 1 ? "place" : "places");
  }
  fmt::print("{} is intact\n", data.string());
  return {};
}

}  // namespace waybill::cli
