// A Perl-style regular expression, as RabbitMQ's permissions and policies have. Matching gives up,
// as no match, rather than run long. Any thread.
#pragma once

#include <memory>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace waybill {

class Pattern {
 public:
  // Matches nothing.
  Pattern() = default;
  static Result<Pattern> compile(Bytes text, bool ignores_case = false);
  // An expression that matches exactly this text.
  static std::string quote(Bytes text);

  const std::string& text() const { return text_; }
  // Anywhere in the subject, unless it is anchored.
  bool matches(Bytes subject) const;

 private:
  std::string text_;
  std::shared_ptr<void> code_;
};

}  // namespace waybill
