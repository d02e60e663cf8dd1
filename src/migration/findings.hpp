// Reads an import's values, and collects what it could not carry over. One thread.
#pragma once

#include <optional>

#include "migration/broker_xml.hpp"

namespace waybill::migration {

class Findings {
 public:
  // Once, however often it is said.
  void leave_out(const Element& where, Bytes what, Bytes why);
  const std::vector<std::string>& left_out() const { return left_out_; }

  // A mistake is kept for outcome(), and these then give a harmless value.
  std::string name(const Element& where, std::string text);
  bool flag(const Element& where, Bytes text, bool fallback = false);
  // Negative ones mean "none" in Artemis, and give -1.
  int64_t number(const Element& where, Bytes text, int64_t fallback);
  int64_t size(const Element& where, Bytes text);
  double factor(const Element& where);
  void refuse(const Element& where, Bytes why);
  Result<> outcome() const { return mistake_ ? Result<>(std::unexpected(*mistake_)) : Result<>(); }

 private:
  void refuse_value(const Element& where, Bytes text, Bytes wanted);

  std::vector<std::string> left_out_;
  std::optional<Error> mistake_;
};

}  // namespace waybill::migration
