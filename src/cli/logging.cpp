#include "cli/logging.hpp"

#include <fstream>

#include "base/pattern.hpp"
#include "cli/process.hpp"
#include "net/tls_client.hpp"
#include "remote/text_files.hpp"
#include "shipping/shipper.hpp"

namespace waybill::cli {
namespace {

using shipping::Receiver;

Result<std::string> read_authorities(const std::filesystem::path& path) {
  std::ifstream input(path, std::ios::binary);
  std::string bytes(mib, '\0');
  bytes.resize(input.read(bytes.data(), std::ssize(bytes)).gcount());
  auto text = remote::decode_text(std::move(bytes));
  if (!text || text->empty()) {
    return fail(Errc::io, "cannot read certificates from {}", path.string());
  }
  WAYBILL_TRY(net::TlsClient::make({*text}));
  return text;
}

Result<std::string> text_like(const TomlValue& value, Bytes pattern, Bytes expected) {
  auto text = value.text();
  if (text && !Pattern::compile(pattern).value().matches(*text)) {
    return fail(Errc::malformed, "it must be {}", expected);
  }
  return text;
}

}  // namespace

void add_log_keys(TomlFile& file, const std::filesystem::path& folder, LogSettings& log,
                  bool has_trace) {
  file.add("log.level", [&](const TomlValue& value) {
    return assign(log.level, value.choice<LogLevel>({"debug", "info", "warning", "error"}));
  });
  file.add("log.format", [&](const TomlValue& value) {
    return assign(log.format, value.choice<LogFormat>({"text", "json"}));
  });
  const auto add = [&](const char* section, const char* key, const TomlFile::Setter& setter) {
    file.add(fmt::format("log.{}.{}", section, key), [&log, section, setter](const auto& value) {
      log.sections.emplace_back(section);
      return setter(value);
    });
  };
  const auto add_shared = [&](const char* section, Receiver& receiver, auto set_url) {
    add(section, "url", [&receiver, set_url](const TomlValue& value) -> Result<> {
      const auto text = value.text();
      WAYBILL_TRY(text);
      return (receiver.*set_url)(*text);
    });
    add(section, "ca_file", [&receiver, folder](const TomlValue& value) -> Result<> {
      const auto name = value.text();
      WAYBILL_TRY(name);
      return assign(receiver.authorities, read_authorities(folder / *name));
    });
    if (has_trace) {
      add(section, "trace", [&receiver](const TomlValue& value) {
        return assign(receiver.takes_trace, value.flag());
      });
      add(section, "trace_buffer", [&receiver](const TomlValue& value) {
        return assign(receiver.trace_buffer, value.size(64 * kib, 4096 * mib));
      });
    }
  };
  add_shared("graylog", log.graylog, &Receiver::set_gelf_url);
  add_shared("elasticsearch", log.elasticsearch, &Receiver::set_elasticsearch_url);
  add("elasticsearch", "api_key", [&](const TomlValue& value) {
    return assign(log.elasticsearch.api_key,
                  text_like(value, R"(^[\w+/=-]+\z)", "the key in its encoded form"));
  });
  add("elasticsearch", "index", [&](const TomlValue& value) {
    return assign(log.elasticsearch.index,
                  text_like(value, R"(^[a-z0-9][a-z0-9._-]{0,199}\z)",
                            "up to 200 small Latin letters, digits, dots, - and _, of which the "
                            "first is a letter or a digit"));
  });
  add("elasticsearch", "daily",
      [&](const TomlValue& value) { return assign(log.elasticsearch.is_daily, value.flag()); });
}

// Half a section must not pass for shipping, or for protection.
Result<> check_log(const std::filesystem::path& file, const LogSettings& log) {
  for (const std::string& section : log.sections) {
    const Receiver& receiver = section == "graylog" ? log.graylog : log.elasticsearch;
    if (receiver.url.host.empty()) {
      return fail(Errc::malformed, "{}: [log.{}] needs a url", file.string(), section);
    }
    if (!receiver.authorities.empty() && !receiver.url.is_secure) {
      return fail(Errc::malformed, "{}: log.{}.ca_file needs a url with TLS", file.string(),
                  section);
    }
  }
  return {};
}

Logging::Logging(const LogSettings& settings, const std::string& node)
    : output_{settings.format, node.empty() ? host_name() : node} {
  set_log_level(settings.level);
  std::vector<Receiver> receivers{settings.graylog, settings.elasticsearch};
  std::erase_if(receivers, [](const Receiver& one) { return one.url.host.empty(); });
  ships_trace_ = std::ranges::any_of(receivers, &Receiver::takes_trace);
  LogOutput output = output_;
  if (!receivers.empty()) {
    shipper_ = std::make_unique<shipping::Shipper>(receivers);
    output.copy_to = [this](Bytes line) { shipper_->add(shipping::Source::log, line); };
  }
  set_log_output(std::move(output));
}

Logging::~Logging() {
  set_log_output(output_);
}

std::function<void(Bytes)> Logging::trace_copier() const {
  if (!ships_trace_) {
    return nullptr;
  }
  return [this](Bytes lines) { shipper_->add(shipping::Source::trace, lines); };
}

Result<> Logging::noting(Result<> result) const {
  if (!result && (shipper_ || output_.format == LogFormat::json)) {
    log_error("{}", result.error().text);
  }
  return result;
}

}  // namespace waybill::cli
