// Expected failures as values, and the check that guards our own invariants. Any thread.
#pragma once

#include <cstdint>
#include <expected>
#include <source_location>
#include <string>

#include <fmt/core.h>

namespace waybill {

enum class Errc : uint8_t {
  // A request that was understood and refused.
  access_refused,
  not_found,
  resource_locked,
  precondition_failed,
  not_allowed,
  not_implemented,
  command_invalid,
  // Input that could not be understood.
  malformed,
  bad_frame,
  unexpected_frame,
  bad_channel,
  // The broker's own circumstances.
  forced,
  io,
  no_space,
  sync_failed,
  damaged,
  // In a cluster: another engine has been asked. Make the same call when the client is resumed.
  pending,
};

// The bus's catalogue: see message/error_code.hpp.
enum class ErrorCode : uint16_t;

struct Error {
  Errc code;
  std::string text;   // a sentence that a user can act on
  std::string field;  // in a document: a JSON pointer to what is at fault
  ErrorCode catalogued{};
};

template <typename T = void>
using Result = std::expected<T, Error>;

template <typename... Args>
[[gnu::cold]] std::unexpected<Error> fail(Errc code, fmt::format_string<Args...> format,
                                          Args&&... args) {
  return std::unexpected(Error{code, fmt::format(format, std::forward<Args>(args)...)});
}

[[noreturn]] void broken_invariant(std::source_location where);

// Never for input: it ends the process, in release builds too.
inline void ensure(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    broken_invariant(where);
  }
}

}  // namespace waybill

// Returns from the calling function if the Result holds an error.
#define WAYBILL_TRY(expression)                             \
  do {                                                      \
    if (auto&& tried = (expression); !tried) [[unlikely]] { \
      return std::unexpected(std::move(tried.error()));     \
    }                                                       \
  } while (false)
