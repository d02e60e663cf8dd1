#include "cli/reset_password.hpp"

#include "api/audit_log.hpp"
#include "base/text.hpp"
#include "cli/node.hpp"

namespace waybill::cli {

Result<> reset_password(const std::filesystem::path& data, const std::string& user) {
  if (user.empty() || user.size() > UINT8_MAX) {
    return fail(Errc::malformed, "a user's name must have 1 to 255 bytes");
  }
  set_log_level(LogLevel::warning);
  auto opened = Node::open(data, Node::Purpose::repair, configuration_keeping_all());
  WAYBILL_TRY(opened);
  Node& node = **opened;
  api::AuditLog audit_log(node.environment(), node.engine().context());
  WAYBILL_TRY(audit_log.restore());
  WAYBILL_TRY(node.engine().recover());
  WAYBILL_TRY(node.give_password(user));
  node.engine().users().revoke_tokens(
      [&](const engine::Token& token) { return token.user == user; });
  audit_log.record(user, "", "reset-password");
  node.begin_stop();
  WAYBILL_TRY(node.run({}));
  fmt::print("{} is an administrator, with the password in {}\n", escape_controls(user),
             node.password_file().string());
  return {};
}

}  // namespace waybill::cli
