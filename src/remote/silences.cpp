// `waybill alerts silence`, `unsilence` and `test`.
#include <fmt/format.h>

#include "remote/api.hpp"
#include "remote/bus_commands.hpp"
#include "remote/terminal.hpp"

namespace waybill::remote {

Result<> silence_alerts(const Options& options, const SilenceChoice& choice) {
  if (choice.kind.empty() && choice.subject.empty() && !choice.all) {
    return fail(Errc::malformed, "say what to silence: --kind, --subject or --all");
  }
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const auto made = api->post("/silences", {{"kind", choice.kind},
                                            {"subject", choice.subject},
                                            {"for", choice.span},
                                            {"comment", choice.comment}});
  WAYBILL_TRY(made);
  return print(
      options.json
          ? indented_json(*made)
          : fmt::format("Silenced until {}. To end it sooner: waybill alerts unsilence {}\n",
                        local_time(number_of(field(*made, "until"))),
                        number_of(field(*made, "id"))));
}

Result<> end_silence(const Options& options, const BusChoice& choice) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  WAYBILL_TRY(api->call({"DELETE", path_of({"silences", choice.name})}));
  return print("Ended\n");
}

Result<> test_receiver(const Options& options, const BusChoice& choice) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const auto results = api->call({"POST", path_of({"alert-receivers", choice.name, "test"})});
  WAYBILL_TRY(results);
  std::vector<std::string> failures;
  for (const json::value& one : items(*results)) {
    if (const std::string error = text_of(field(one, "error")); !error.empty()) {
      const std::string address = text_of(field(one, "address"));
      failures.push_back(address.empty() ? error : fmt::format("{}: {}", address, error));
    }
  }
  if (items(*results).empty()) {
    return fail(Errc::io, "it has nobody to send to");
  }
  if (!failures.empty()) {
    return fail(Errc::io, "the test has not arrived: {}", fmt::join(failures, "; "));
  }
  return print("Sent\n");
}

}  // namespace waybill::remote
