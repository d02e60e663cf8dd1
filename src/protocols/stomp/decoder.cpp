#include "protocols/stomp/decoder.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace waybill::stomp {
namespace {

// Takes a line off the text, which is left alone if it has no whole one.
Result<std::optional<Bytes>> take_line(Bytes& text) {
  const size_t end = text.find('\n');
  const Bytes line = text.substr(0, end);
  if (line.contains('\0')) {
    return fail(Errc::bad_frame, "the frame has a NUL before the blank line that ends its headers");
  }
  if (end == Bytes::npos) {
    return std::nullopt;
  }
  text.remove_prefix(end + 1);
  return line.ends_with('\r') ? line.substr(0, end - 1) : line;
}

Result<bool> take_command(Bytes& text, Frame& frame) {
  if (text.starts_with("SEND\n")) [[likely]] {
    text.remove_prefix(5);
    frame.command = Command::send;
    return true;
  }
  auto line = take_line(text);
  WAYBILL_TRY(line);
  if (!*line) {
    return false;
  }
  const auto* name = std::ranges::find(command_names, **line);
  if (name == command_names.end()) {
    return fail(Errc::bad_frame, "'{}' is not a command of STOMP",
                escape_controls(cut_between_characters(**line, 32)));
  }
  frame.command = static_cast<Command>(name - command_names.begin());
  return true;
}

// For the usual line, with one colon and nothing to unescape.
bool take_plain_header(Bytes& text, Frame& frame) {
  const char* end = text.data() + text.size();
  const char* colon = skip_plain(text.data(), end);
  if (colon == end || *colon != ':' || colon == text.data()) {
    return false;
  }
  const char* stop = skip_plain(colon + 1, end);
  if (stop == end || *stop != '\n') {
    return false;
  }
  frame.add({text.data(), colon}, {colon + 1, stop});
  text = {stop + 1, end};
  return true;
}

Result<> add_header(Bytes line, Version version, char*& scratch, Frame& frame) {
  const size_t colon = line.find(':');
  if (colon == 0 || colon == Bytes::npos) {
    return fail(Errc::bad_frame, "the header line '{}' is not of the form name:value",
                escape_controls(cut_between_characters(line, 32)));
  }
  auto middle = put_unescaped(scratch, line.substr(0, colon), version);
  WAYBILL_TRY(middle);
  auto end = put_unescaped(*middle, line.substr(colon + 1), version);
  WAYBILL_TRY(end);
  frame.add({std::exchange(scratch, *end), *middle}, {*middle, *end});
  return {};
}

}  // namespace

Result<bool> Decoder::decode(Bytes input, Frame& frame) {
  frame.clear();
  if (awaits_ != Awaits::nothing && !is_worth_decoding(input)) {
    return false;
  }
  auto head_size = decode_head(input.substr(0, max_head_size), frame);
  WAYBILL_TRY(head_size);
  if (*head_size > 0) [[likely]] {
    if (version == Version::v1_0 && frame.command != Command::connect &&
        frame.command != Command::stomp) [[unlikely]] {
      frame.trim_values();
    }
    return decode_body(input, *head_size, frame);
  }
  if (input.size() >= max_head_size) {
    return fail(Errc::bad_frame, "the frame's headers take more than {} bytes", max_head_size);
  }
  awaits_ = Awaits::blank_line;
  searched_ = input.size();
  return false;
}

bool Decoder::is_worth_decoding(Bytes input) {
  if (awaits_ == Awaits::counted_body) {
    return input.size() > searched_;
  }
  if (awaits_ == Awaits::nul) {
    searched_ = std::min(input.find('\0', searched_), input.size());
    return searched_ < input.size() || searched_ - head_size_ > max_body_size;
  }
  const Bytes fresh = input.substr(searched_ - std::min<size_t>(searched_, 2));
  searched_ = input.size();
  return input.size() >= max_head_size || fresh.contains('\0') || fresh.contains("\n\n") ||
         fresh.contains("\n\r\n");
}

// Zero if the blank line is not there.
Result<size_t> Decoder::decode_head(Bytes input, Frame& frame) {
  Bytes rest = input;
  auto has_command = take_command(rest, frame);
  WAYBILL_TRY(has_command);
  if (!*has_command) {
    return 0;
  }
  char* scratch = scratch_.data();
  for (size_t count = 0; count <= max_header_count; ++count) {
    if (rest.starts_with('\n')) {
      return input.size() - rest.size() + 1;
    }
    if (take_plain_header(rest, frame)) [[likely]] {
      continue;
    }
    auto line = take_line(rest);
    WAYBILL_TRY(line);
    if (!*line || (*line)->empty()) {
      return *line ? input.size() - rest.size() : 0;
    }
    WAYBILL_TRY(add_header(**line, version, scratch, frame));
  }
  return fail(Errc::bad_frame, "the frame has more than {} headers", max_header_count);
}

Result<bool> Decoder::decode_body(Bytes input, size_t head_size, Frame& frame) {
  const bool is_counted = frame.has(Header::content_length);
  size_t size = 0;
  if (is_counted) {
    const auto length = parse_number<size_t>(frame.get(Header::content_length));
    if (!length) [[unlikely]] {
      return invalid_header("content-length", frame.get(Header::content_length), "a number");
    }
    size = *length;
  } else {
    const size_t from = awaits_ == Awaits::nul ? searched_ : head_size;
    size = std::min(input.find('\0', from), input.size()) - head_size;
  }
  if (size > max_body_size) [[unlikely]] {
    return fail(Errc::precondition_failed, "the frame's body is larger than the limit of {} bytes",
                max_body_size);
  }
  awaits_ = is_counted ? Awaits::counted_body : Awaits::nul;
  head_size_ = head_size;
  searched_ = head_size + size;
  if (searched_ >= input.size()) [[unlikely]] {
    return false;
  }
  if (input[searched_] != '\0') [[unlikely]] {
    return fail(Errc::bad_frame, "no NUL follows the {} bytes that content-length announced", size);
  }
  frame.body = {input.data() + head_size, size};
  frame.size = searched_ + 1;
  return true;
}

}  // namespace waybill::stomp
