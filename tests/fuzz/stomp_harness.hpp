// Plays bytes to a STOMP connection on a fake machine, for the fuzzer and the unit tests.
#pragma once

#include "fuzz/staging.hpp"

namespace waybill::fuzz {

// Stands in a conversation for the id of the latest MESSAGE, which nobody could guess.
inline constexpr char latest_id = '\x7f';

// Returns the commands of the broker's frames. It fails if the output is anything but whole frames,
// if one follows an ERROR, or if the broker cannot start again afterwards. With `logs_in`, the
// version is 1.0, 1.1 or 1.2 by `splitting`.
Result<std::vector<std::string>> converse_in_stomp(Bytes bytes, const Staging& staging);

// A dictionary: bytes from 0x80 on stand for words and frames of STOMP, so that mutations get far.
std::string expand_stomp_words(Bytes input);

}  // namespace waybill::fuzz
