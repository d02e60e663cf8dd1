#include "cli/summary.hpp"

#include "base/version.hpp"
#include "cli/services.hpp"

namespace waybill::cli {

void print_summary(const Configuration& configuration, const Listeners& listeners,
                   const storage::DataFolder& folder, const SummaryLines& lines, bool dev) {
  std::FILE* const out = configuration.trace.log.is_stdout() ? stderr : stdout;
  const auto line = [out](Bytes label, const std::string& text) {
    fmt::print(out, "  {:<16}{}\n", label, text);
  };
  fmt::print(out, "Waybill {} is ready\n", version());
  for (const Listeners::Open& listener : listeners.list()) {
    line(listener.label, listener.address.text());
    if (listener.is_http()) {
      line("Console", fmt::format("{}://{}/", listener.protocol, listener.address.text()));
      line("WebSocket", fmt::format("{}://{}/ws", listener.protocol == "https" ? "wss" : "ws",
                                    listener.address.text()));
    }
  }
  for (const auto& [label, text] : lines) {
    line(label, text);
  }
  const std::filesystem::path password_file = Node::password_file(folder);
  if (std::error_code unknown; std::filesystem::exists(password_file, unknown)) {
    line("Login", fmt::format("{}, with the password in {}", first_user, password_file.string()));
  }
  if (dev) {
    line("Login", "guest, with the password guest (for this run only)");
  }
  std::ignore = std::fflush(out);
}

}  // namespace waybill::cli
