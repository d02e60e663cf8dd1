// Reads the fields of a JSON object that a user wrote. A field that will not do gives a harmless
// value, and finish() then reports the first. Null counts as absent. Any thread.
#pragma once

#include <vector>

#include "definitions/json.hpp"

namespace waybill {

// An error about a part of a document. The JSON pointer is relative, and grows on the way up.
std::unexpected<Error> fault_at(Bytes key, Error error);

class Form {
 public:
  explicit Form(const json::value& value);

  bool has(Bytes key) { return find(key) != nullptr; }
  const json::value* find(Bytes key);

  // With no fallback, the field is required.
  std::string text(Bytes key, std::optional<Bytes> fallback = {});
  // At most 255 bytes, and not empty unless the fallback is.
  std::string name(Bytes key, std::optional<Bytes> fallback = {});
  // A list, or one text with commas.
  std::vector<std::string> texts(Bytes key);
  bool flag(Bytes key, bool fallback);
  int64_t integer(Bytes key, std::optional<int64_t> fallback = {});
  // An object, as a field table in order of name.
  std::string table(Bytes key);

  // `text` goes on from the field's name, as in "must be a number".
  void complain(Bytes key, Bytes text);
  // An error that has its whole text and pointer.
  void take(Error error) { error_ = error_.value_or(std::move(error)); }
  template <typename T>
  void check(Bytes key, const Result<T>& result) {
    if (!result) {
      complain(key, fmt::format("will not do: {}", result.error().text));
    }
  }

  // A strict form has no field that nobody asked for.
  Result<> finish(bool strict) const;

 private:
  const json::object* object_;
  std::vector<Bytes> asked_;
  std::optional<Error> error_;
};

}  // namespace waybill
