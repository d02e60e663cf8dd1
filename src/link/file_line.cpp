#include "link/file_line.hpp"

#include "base/encodings.hpp"
#include "base/log.hpp"
#include "definitions/form.hpp"
#include "files/calls.hpp"
#include "storage/format.hpp"

namespace waybill::link {
namespace {

// Of one end's at a time.
constexpr size_t most_calls = 256;
// A page of a thousand files with the longest keys.
constexpr size_t max_fields_size = 4 * mib;

std::unexpected<Error> malformed_frame() {
  return fail(Errc::bad_frame, "a frame about a file is malformed");
}

std::unexpected<Error> failure_in(const json::value& fields) {
  Form form(fields);
  const int64_t code = form.integer("code");
  const bool is_known = code >= std::to_underlying(ErrorCode::wrong_login) &&
                        code <= std::to_underlying(ErrorCode::hub_unreachable);
  return fail(is_known ? static_cast<ErrorCode>(code) : ErrorCode::unavailable, "{}",
              form.text("text"));
}

}  // namespace

std::vector<Mention> Mention::all_in(Bytes addresses) {
  std::vector<Mention> all;
  files::for_each_mention(addresses, [&](Bytes text) {
    const size_t first = text.find('/');
    const size_t second = first == Bytes::npos ? first : text.find('/', first + 1);
    if (second == Bytes::npos || !is_utf8(text)) {
      return;
    }
    const std::string bucket(text.substr(first + 1, second - first - 1));
    const std::string rest(text.substr(second + 1));
    if (text.substr(0, first) == files::links_path && files::check_id(rest)) {
      all.push_back({bucket, {.id = rest}});
    } else if (text.substr(0, first) == files::files_path && files::check_key(rest)) {
      all.push_back({bucket, {.key = rest}});
    }
  });
  return all;
}

Mention Mention::read(Form& form) {
  Mention mention{form.name("bucket"), {form.text("id", ""), form.text("key", "")}};
  if (!mention.name.id.empty()) {
    form.check("id", files::check_id(mention.name.id));
  }
  if (mention.name.id.empty() || !mention.name.key.empty()) {
    form.check("key", files::check_key(mention.name.key));
  }
  return mention;
}

json::object Mention::to_json() const {
  return {{"bucket", bucket}, {"id", name.id}, {"key", name.key}};
}

std::string Mention::text() const {
  return name.id.empty() ? files::mention_of(files::files_path, bucket, name.key)
                         : files::mention_of(files::links_path, bucket, name.id);
}

json::object to_json(const files::File& file) {
  return {{"id", file.id},           {"key", file.key},
          {"size", file.size},       {"type", file.type},
          {"tag", file.tag},         {"stored", milliseconds_of(file.stored)},
          {"version", file.version}, {"writer", file.writer}};
}

Result<files::File> read_file(const json::value& value) {
  Form form(value);
  files::File file{
      .id = form.text("id"),
      .key = form.text("key"),
      .size = static_cast<uint64_t>(std::max<int64_t>(form.integer("size"), 0)),
      .type = form.name("type", ""),
      .tag = form.name("tag"),
      .stored = Time(Duration(std::clamp<int64_t>(form.integer("stored"), 0, storage::never_ms))),
      .version = form.integer("version"),
      .writer = form.name("writer", "")};
  form.check("id", files::check_id(file.id));
  form.check("tag", files::check_key(file.tag));  // it goes into a header
  WAYBILL_TRY(form.finish(false));
  return file;
}

std::unexpected<Error> link_is_down() {
  return fail(ErrorCode::hub_unreachable, "that needs the hub, and the adapter has no link to it");
}

class FileLine::Socket final : public Attachment {
 public:
  explicit Socket(std::shared_ptr<FileLine> line)
      : line_(std::move(line)), timer_(line_->depot_.clock(), [this] {
          line_->depot_.tasks().start(line_->clear_the_way(),
                                      [kept = line_](const Result<>& /*result*/) {});
        }) {}
  Socket(const Socket&) = delete;
  ~Socket() override { line_->end(); }

  Result<bool> take(Bytes payload) override {
    WAYBILL_TRY(line_->take(payload));
    return true;
  }

  void fill() override { line_->wake_those_without_room(); }

  bool may_send(const Properties& properties) override {
    const bool was_busy = line_->way_ == Way::being_cleared;
    if (!was_busy && !line_->end_.may_have_files_to_send()) {
      line_->way_ = Way::free;
      return true;
    }
    const bool may = line_->may_send(properties.headers().text(envelope::file));
    if (!may && !was_busy) {
      timer_.start(1ms);  // to be out of the engine
    }
    return may;
  }

 private:
  const std::shared_ptr<FileLine> line_;
  Timer timer_;
};

std::shared_ptr<FileLine> FileLine::attach(Link& link, files::Depot& depot, End& end) {
  auto line = std::make_shared<FileLine>(link, depot, end);
  link.attach(Frame::file, std::make_unique<Socket>(line));
  return line;
}

FileLine::FileLine(Link& link, files::Depot& depot, End& end)
    : link_(&link), depot_(depot), end_(end) {}

// A destructor calls it, so the tasks go on later.
void FileLine::end() {
  link_ = nullptr;
  for (const auto& [number, call] : std::exchange(calls_, {})) {
    call->answer_.emplace(link_is_down());
    call->signal_.raise_after(1ms);
  }
  wake_those_without_room();
}

void FileLine::wake_those_without_room() {
  for (const auto& signal : std::exchange(without_room_, {})) {
    signal->raise_after(1ms);
  }
}

Task<FileLine::Said> FileLine::Call::answer() {
  while (!answer_) {
    co_await signal_.wait();
  }
  co_return std::move(*answer_);
}

std::shared_ptr<FileLine::Call> FileLine::begin(Bytes verb, json::object fields) {
  auto call = std::make_shared<Call>(depot_.clock());
  if (link_ == nullptr) {
    call->answer_.emplace(link_is_down());
  } else if (calls_.size() >= most_calls) {
    call->answer_.emplace(fail(ErrorCode::unavailable, "too many calls about files are under way"));
  } else {
    fields["verb"] = verb;
    calls_[++last_number_] = call;
    send(Kind::call, last_number_, {std::move(fields)});
  }
  return call;
}

Task<FileLine::Said> FileLine::call(Bytes verb, json::object fields) {
  const auto call = begin(verb, std::move(fields));
  co_return co_await call->answer();
}

void FileLine::send(Kind kind, uint64_t number, const Said& said) {
  if (link_ == nullptr) {
    return;
  }
  const std::string fields = to_valid_utf8(serialize_json(said.fields));
  Buffer payload;
  payload.append_value(kind);
  payload.append_varint(number);
  payload.append_varint(fields.size());
  payload.append(fields);
  if (!said.bytes.empty()) {
    payload.append_value(storage::checksum(said.bytes));
    payload.append(said.bytes);
  }
  link_->send(Frame::file, payload.view());
}

Result<> FileLine::take(Bytes payload) {
  ByteReader reader(payload);
  const auto kind = reader.read<Kind>();
  const uint64_t number = reader.varint();
  auto fields = parse_json(reader.bytes(reader.varint()).substr(0, max_fields_size));
  const bool is_whole = reader.at_end() || [&] {
    const auto checksum = reader.read<uint64_t>();
    return checksum == storage::checksum(reader.rest());
  }();
  if (!reader.ok() || !is_whole || kind > Kind::failure || !fields || !fields->is_object()) {
    return malformed_frame();
  }
  if (kind == Kind::call) {
    if (serving_ >= most_calls) {
      return fail(Errc::unexpected_frame, "over {} calls about files are under way", most_calls);
    }
    ++serving_;
    depot_.tasks().start(serve(number, std::move(*fields)),
                         [kept = shared_from_this()](const Result<>& /*result*/) {});
    return {};
  }
  const auto answered = calls_.extract(number);
  if (!answered) {
    return malformed_frame();
  }
  Call& call = *answered.mapped();
  if (kind == Kind::failure) {
    call.answer_.emplace(failure_in(*fields));
  } else {
    call.answer_.emplace(Said{std::move(*fields), std::string(reader.rest())});
  }
  call.signal_.raise();
  return {};
}

Task<> FileLine::serve(uint64_t number, json::value fields) {
  const std::string verb = Form(fields).name("verb");
  // Messages go first, and an end that does not read must not fill our memory.
  while (link_ != nullptr && !link_->has_room() && (verb == verb::read || verb == verb::list)) {
    const auto room = without_room_.emplace_back(std::make_shared<files::Signal>(depot_.clock()));
    co_await room->wait();
  }
  if (link_ == nullptr) {
    co_return {};
  }
  auto said = co_await end_.serve(*this, verb, fields);
  --serving_;
  if (said) {
    send(Kind::answer, number, *said);
  } else {
    const Error error = files::fit_for_caller(said.error());
    send(Kind::failure, number,
         {json::object{{"code", std::to_underlying(error.catalogued)}, {"text", error.text}}});
  }
  co_return {};
}

// Each message is seen to anew, since the file may have changed since the last one.
bool FileLine::may_send(Bytes addresses) {
  if (way_ == Way::being_cleared) {
    return addresses.empty();
  }
  const bool is_cleared = std::exchange(way_, Way::free) == Way::clear && addresses == held_;
  if (addresses.empty() || is_cleared || Mention::all_in(addresses).empty()) {
    return true;
  }
  held_ = addresses;
  way_ = Way::being_cleared;
  return false;
}

Task<> FileLine::clear_the_way() {
  const std::vector<Mention> mentions = Mention::all_in(held_);
  for (const Mention& mention : mentions) {
    const Result<> sent = co_await end_.send_ahead(*this, mention);
    if (link_ == nullptr) {
      co_return {};
    }
    if (!sent) {
      log_warning("a message goes over the link without its file {}: {}", mention.text(),
                  sent.error().text);
    }
  }
  way_ = Way::clear;
  link_->resume();
  co_return {};
}

}  // namespace waybill::link
