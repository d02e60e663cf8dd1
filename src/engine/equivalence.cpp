#include "engine/equivalence.hpp"

namespace waybill::engine {
namespace {

std::string describe_alone(const std::optional<Field>& field) {
  return field ? fmt::format("the value '{}' of type '{}'", field->to_text(), field->type_name())
               : "none";
}

}  // namespace

std::unexpected<Error> inequivalent(const Destination& subject, Bytes name, Bytes current,
                                    Bytes received) {
  return fail(Errc::precondition_failed,
              "inequivalent arg '{}' for {}: received {} but current is {}", name,
              subject.describe(), received, current);
}

Result<> check_same_argument(const Destination& subject, Bytes name, Table current,
                             Table received) {
  const auto old = current.find(name);
  const auto given = received.find(name);
  if (old && given) {
    return old->same_value(*given)
               ? Result<>()
               : inequivalent(subject, name, fmt::format("'{}'", old->to_text()),
                              fmt::format("'{}'", given->to_text()));
  }
  return old || given ? inequivalent(subject, name, describe_alone(old), describe_alone(given))
                      : Result<>();
}

}  // namespace waybill::engine
