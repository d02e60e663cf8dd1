#include "base/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

namespace waybill {
namespace {

constexpr size_t max_size = 16 * kib;
// Names have at most 255 bytes, for which no sane expression comes near this.
constexpr uint32_t max_steps = 100'000;

PCRE2_SPTR raw(Bytes bytes) {
  return reinterpret_cast<PCRE2_SPTR>(bytes.empty() ? "" : bytes.data());
}

struct Matching {
  Matching() { pcre2_set_match_limit(context, max_steps); }
  Matching(const Matching&) = delete;
  ~Matching() {
    pcre2_match_data_free(data);
    pcre2_match_context_free(context);
  }

  pcre2_match_context* context = pcre2_match_context_create(nullptr);
  pcre2_match_data* data = pcre2_match_data_create(1, nullptr);
};

}  // namespace

Result<Pattern> Pattern::compile(Bytes text, bool ignores_case) {
  if (text.size() > max_size) {
    return fail(Errc::malformed, "a regular expression may have at most {} bytes", max_size);
  }
  const uint32_t options =
      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | (ignores_case ? PCRE2_CASELESS : 0);
  int fault = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code = pcre2_compile(raw(text), text.size(), options, &fault, &offset, nullptr);
  if (code == nullptr) {
    std::array<char, 256> message{};
    pcre2_get_error_message(fault, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
    return fail(Errc::malformed, "'{}' is not a regular expression: {} at position {}", text,
                message.data(), offset);
  }
  Pattern pattern;
  pattern.text_ = text;
  pattern.code_ = std::shared_ptr<pcre2_code>(code, pcre2_code_free);
  return pattern;
}

std::string Pattern::quote(Bytes text) {
  std::string quoted;
  for (const char letter : text) {
    if (Bytes(R"(\^$.|?*+()[]{}-)").contains(letter)) {
      quoted += '\\';
    }
    quoted += letter;
  }
  return quoted;
}

bool Pattern::matches(Bytes subject) const {
  thread_local const Matching matching;
  return code_ &&
         (text_ == ".*" || pcre2_match(static_cast<pcre2_code*>(code_.get()), raw(subject),
                                       subject.size(), 0, 0, matching.data, matching.context) >= 0);
}

}  // namespace waybill
