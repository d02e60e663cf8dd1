#include "api/discretion.hpp"

#include "message/error_code.hpp"

namespace waybill::api {
namespace {

// A step or a check names the value at fault, and an answer with no code may be an echo. With a
// code of its own, a recipient has written its words to be read.
bool may_quote(Bytes code_and_more) {
  return code_and_more.starts_with("ADP-") &&
         !code_and_more.starts_with(name_of(ErrorCode::unreachable)) &&
         !code_and_more.starts_with(name_of(ErrorCode::timed_out));
}

}  // namespace

bool is_mere_viewer(const Call& call) {
  return call.user().has_tag(viewer_tag) && !call.user().has_role(engine::Role::monitoring);
}

Bytes without_quotations(Bytes text) {
  const size_t colon = text.find(": ");
  const bool cuts = colon != Bytes::npos && (may_quote(text) || may_quote(text.substr(colon + 2)));
  return cuts ? text.substr(0, colon) : text;
}

}  // namespace waybill::api
