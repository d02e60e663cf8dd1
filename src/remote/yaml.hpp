// Definitions as YAML. What is written reads back as the same values. One thread.
#pragma once

#include "remote/definitions_file.hpp"
#include "remote/values.hpp"

namespace waybill::remote {

// Gives JSON, with each ${NAME} taken from the environment. A mistake is reported as "LINE: …".
Result<std::string> read_yaml(std::string text, Lines& lines);

std::string write_yaml(const json::value& definitions);

}  // namespace waybill::remote
