// The status's problems in words, and the alerts that they become. Any thread.
#pragma once

#include "definitions/alert_kinds.hpp"
#include "definitions/json.hpp"

namespace waybill::operations {

using definitions::Language;
using definitions::Phrase;

// Most kinds of alert are named as their problems are. The result may be no kind at all.
Bytes alert_kind_of(Bytes code, const json::object& facts);

// It may refer to `code`.
Phrase title_of(Bytes code);
// Its facts and its cause, but not since when. It may be empty.
std::string details_of(const json::object& facts, Language language);

// In its largest unit: "45 s", "3 h".
std::string span_in_words(Duration span, Language language);

}  // namespace waybill::operations
