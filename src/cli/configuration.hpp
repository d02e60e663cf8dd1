// The settings of `waybill serve`, and the TOML file that changes them.
#pragma once

#include <filesystem>

#include "base/log.hpp"
#include "protocols/amqp/handshake.hpp"

namespace waybill::cli {

struct Configuration {
  std::vector<std::string> virtual_hosts;
  net::Address amqp_address{"127.0.0.1", 5672};
  amqp::Settings amqp;
  engine::Settings engine;
  size_t memory_budget = storage::Limits().memory_budget;
  std::optional<uint64_t> disk_reserve;  // otherwise it follows from the size of the disk
  LogLevel log_level = LogLevel::info;
};

// A mistake is reported as "FILE:LINE: …".
Result<Configuration> read_configuration(const std::filesystem::path& file);

}  // namespace waybill::cli
