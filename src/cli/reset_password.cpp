#include "cli/reset_password.hpp"

#include "api/audit_log.hpp"
#include "base/text.hpp"
#include "cli/cluster_node.hpp"
#include "cli/process.hpp"

namespace waybill::cli {
namespace {

// Returns the file that has the password.
Result<std::filesystem::path> renew(Node& node, api::AuditLog& audit_log, const std::string& user) {
  WAYBILL_TRY(node.give_password(user));
  node.engine().users().revoke_tokens(
      [&](const engine::Token& token) { return token.user == user; });
  audit_log.record(user, "", "reset-password");
  return Node::password_file(node.folder());
}

Result<std::filesystem::path> renew_alone(const std::filesystem::path& data,
                                          const std::string& user) {
  auto opened = Node::open(data, Node::Purpose::repair, configuration_keeping_all());
  WAYBILL_TRY(opened);
  Node& node = **opened;
  api::AuditLog audit_log(node.environment(), node.engine().context());
  WAYBILL_TRY(audit_log.restore());
  WAYBILL_TRY(node.engine().recover());
  auto file = renew(node, audit_log, user);
  WAYBILL_TRY(file);
  node.begin_stop();
  WAYBILL_TRY(node.run({}));
  return file;
}

Result<std::filesystem::path> renew_in_cluster(const ServeOptions& options,
                                               const Configuration& configuration,
                                               const std::string& user) {
  prepare_process();
  std::filesystem::path file;
  const auto errand = [&](Node& node, api::Server& api) -> Result<> {
    WAYBILL_TRY(assign(file, renew(node, api.audit_log(), user)));
    return node.engine().context().store.journal().flush_here();
  };
  WAYBILL_TRY(run_errand_in_cluster(options, configuration, errand));
  return file;
}

}  // namespace

Result<> reset_password(const ServeOptions& options, const std::string& user) {
  if (user.empty() || user.size() > UINT8_MAX) {
    return fail(Errc::malformed, "a user's name must have 1 to 255 bytes");
  }
  set_log_level(LogLevel::warning);
  const auto configuration = configuration_of(options);
  WAYBILL_TRY(configuration);
  const auto file = configuration->cluster.database.empty()
                        ? renew_alone(options.data, user)
                        : renew_in_cluster(options, *configuration, user);
  WAYBILL_TRY(file);
  fmt::print("{} is an administrator, with the password in {}\n", escape_controls(user),
             file->string());
  return {};
}

}  // namespace waybill::cli
