#include "adapter/file_uploads.hpp"

#include "base/log.hpp"
#include "definitions/form.hpp"
#include "files/sha256.hpp"

namespace waybill::adapter {
namespace {

constexpr Bytes terms_shelf = "file-terms";
constexpr Duration least_pause = 500ms;
constexpr Duration most_pause = 30s;

Duration longer(Duration pause) {
  return std::clamp(2 * pause, least_pause, most_pause);
}

// Two versions of a file must not pass each other.
std::string lock_for(const Held& upload) {
  const files::File& file = upload.file;
  return fmt::format("upload/{}/{}/{}", upload.system, upload.bucket,
                     file.key.empty() ? file.id : file.key);
}

}  // namespace

FileUploads::FileUploads(FileCopies& copies, std::string system, std::string hub_url)
    : copies_(copies),
      depot_(copies.depot()),
      system_(std::move(system)),
      hub_url_(std::move(hub_url)),
      may_have_some_(copies.is_in_use()),
      timer_(depot_.clock(), [this] { wake(); }) {
  if (const auto last = depot_.bus().engine().shelf().find(terms_shelf, system_)) {
    terms_ = parse_own_json(*last);
  }
}

std::string FileUploads::origin() const {
  const std::string told = terms_.is_null() ? "" : Form(terms_).text("origin");
  return told.empty() ? hub_url_.substr(0, hub_url_.find_last_not_of('/') + 1) : told;
}

const json::value* FileUploads::bucket_named(Bytes name) const {
  return terms_.is_null() ? nullptr : terms_.at("buckets").get_object().if_contains(name);
}

Result<> FileUploads::check_rights(Bytes bucket, bool writes) const {
  if (terms_.is_null()) {
    return {};
  }
  const json::value* known = bucket_named(bucket);
  if (known == nullptr) {
    return fail(ErrorCode::not_found, "there is no bucket '{}'", bucket);
  }
  if (!Form(*known).flag(writes ? "writes" : "reads", false)) {
    return fail(ErrorCode::forbidden, "'{}' is not among the {} of bucket '{}'", system_,
                writes ? "writers" : "readers", bucket);
  }
  return {};
}

std::optional<uint64_t> FileUploads::max_size_in(Bytes bucket) const {
  const json::value* known = bucket_named(bucket);
  return known != nullptr ? std::optional<uint64_t>(Form(*known).integer("max_size", INT64_MAX))
                          : std::nullopt;
}

// What the hub has refused is offered again when it may be welcome.
Task<> FileUploads::take_terms(const json::value& terms) {
  const json::value* buckets = terms.get_object().if_contains("buckets");
  if (buckets == nullptr || !buckets->is_object()) {
    co_return fail(ErrorCode::malformed_request, "the terms have no buckets");
  }
  const json::value earlier = std::exchange(terms_, terms);
  if (earlier == terms) {
    co_return {};
  }
  std::vector<std::pair<std::string, int64_t>> open;
  for (const auto& [name, bucket] : buckets->get_object()) {
    const bool is_new = earlier.is_null() || !earlier.at("buckets").get_object().contains(name) ||
                        earlier.at("buckets").at(name) != bucket;
    if (is_new && check_rights(name, true)) {
      open.emplace_back(name, max_size_in(name).value_or(INT64_MAX));
    }
  }
  if (copies_.is_in_use() && !open.empty()) {
    WAYBILL_CO_TRY(co_await copies_.in_ledger([&](FileLedger& ledger) -> Result<> {
      for (const auto& [name, max_size] : open) {
        WAYBILL_TRY(ledger.retry_uploads(system_, name, max_size));
      }
      return {};
    }));
    may_have_some_ = true;
    wake();
  }
  if (!depot_.is_stopping()) {
    depot_.bus().engine().shelf().put(terms_shelf, system_, serialize_json(terms_));
  }
  co_return {};
}

Task<files::File> FileUploads::take(const std::string& bucket, files::File file,
                                    files::Inflow& body) {
  files::Sha256 hash;
  const std::function<void(Bytes)> see = [&hash](Bytes piece) { hash.add(piece); };
  auto draft = co_await body.take(UINT64_MAX, true, see);
  if (!draft && draft.error().catalogued == ErrorCode::disk_full) {
    copies_.make_room();
  }
  WAYBILL_CO_TRY(draft);
  file.stored = depot_.clock().now();
  Held upload{
      .system = system_, .bucket = bucket, .file = std::move(file), .digest = hash.finish()};
  const auto replaced = co_await copies_.in_ledger(
      [&](FileLedger& ledger) { return ledger.add_upload(upload, std::move(*draft)); });
  WAYBILL_CO_TRY(replaced);
  forget(*replaced);
  may_have_some_ = true;
  wake();
  co_return upload.file;
}

Task<std::optional<Held>> FileUploads::find(const Mention& mention) {
  co_return co_await copies_.in_ledger(
      [&](FileLedger& ledger) { return ledger.latest_upload({system_, mention}); });
}

Task<> FileUploads::withdraw(const Held& upload) {
  WAYBILL_CO_TRY(
      co_await copies_.in_ledger([&](FileLedger& ledger) { return ledger.remove_upload(upload); }));
  files::Locks::Hold hold(depot_.locks(), lock_for(upload));
  co_await hold.take();
  forget(upload.content);
  co_return {};
}

// If the hub does not hear of it, it sweeps up in time.
void FileUploads::forget(const std::string& token) {
  if (line_ && !token.empty()) {
    line_->begin(link::verb::forget, {{"token", token}});
  }
}

void FileUploads::connect(std::shared_ptr<FileLine> line) {
  line_ = std::move(line);
  wake();
}

void FileUploads::wake() {
  has_news_ = true;
  if (!may_have_some_ || !line_ || line_->link() == nullptr || std::exchange(is_sending_, true)) {
    return;
  }
  depot_.tasks().start(send_all(line_), [this](const Result<>& sent) {
    is_sending_ = false;
    const bool has_failed = !sent && sent.error().catalogued != ErrorCode::hub_unreachable;
    if (has_failed && pause_ == 0ms) {
      log_warning("files of '{}' do not reach the hub for now: {}", system_, sent.error().text);
    }
    pause_ = has_failed ? longer(pause_) : 0ms;
    if (has_failed || has_news_) {
      timer_.start(std::max<Duration>(pause_, 1ms));
    }
  });
}

// One that fails for now, say for the hub's S3 store, does not hold up the others.
Task<> FileUploads::send_all(std::shared_ptr<FileLine> line) {
  Result<> all;
  for (int64_t last = 0; line->link() != nullptr;) {
    has_news_ = false;
    const auto next = co_await copies_.in_ledger(
        [&](FileLedger& ledger) { return ledger.next_upload(system_, last); });
    WAYBILL_CO_TRY(next);
    if (!*next) {
      may_have_some_ = last > 0 || has_news_;
      has_news_ |= last > 0;  // one more round, which finds nothing
      co_return all;
    }
    last = (*next)->number;
    const Mention mention{(*next)->bucket, {(*next)->file.id}};
    const Result<> sent = co_await send(*line, mention);
    all = all ? sent : all;
  }
  has_news_ = true;  // there may be another link by now
  co_return {};
}

Task<> FileUploads::send(FileLine& line, const Mention& mention) {
  while (may_have_some_) {
    const auto first = co_await copies_.in_ledger(
        [&](FileLedger& ledger) { return ledger.first_upload_for({system_, mention}); });
    WAYBILL_CO_TRY(first);
    if (!*first) {
      break;
    }
    WAYBILL_CO_TRY(co_await offer(line, **first));
  }
  co_return {};
}

Task<> FileUploads::insist(FileLine& line, const Mention& mention) {
  for (Duration pause = least_pause;; pause = longer(pause)) {
    const Result<> sent = co_await send(line, mention);
    if (sent || line.link() == nullptr) {
      co_return sent;
    }
    co_await files::pause(depot_.clock(), pause);
  }
}

Task<> FileUploads::offer(FileLine& line, const Held& upload) {
  const files::File& file = upload.file;
  files::Locks::Hold hold(depot_.locks(), lock_for(upload));
  co_await hold.take();
  const auto look = [&](FileLedger& ledger) {
    return ledger.upload_by_token(system_, upload.content);
  };
  const auto before = co_await copies_.in_ledger(look);
  WAYBILL_CO_TRY(before);
  if (!*before || (*before)->is_refused) {
    co_return {};
  }
  const json::object fields{{"bucket", upload.bucket}, {"id", file.id},     {"key", file.key},
                            {"token", upload.content}, {"size", file.size}, {"type", file.type},
                            {"sha256", upload.digest}, {"origin", origin()}};
  const auto said = co_await line.call(link::verb::store, fields);
  if (!said) {
    const auto after = co_await copies_.in_ledger(look);
    if (!after || *after) {
      co_return std::unexpected(said.error());
    }
  } else if (Form form(said->fields); form.has("refused")) {
    log_warning("the hub has refused the file '{}' of '{}', which is kept as {}: {}", file.key,
                system_, upload.content, form.text("refused"));
    WAYBILL_CO_TRY(co_await copies_.in_ledger(
        [&](FileLedger& ledger) { return ledger.refuse_upload(upload); }));
  } else {
    WAYBILL_CO_TRY(co_await copies_.in_ledger(
        [&](FileLedger& ledger) { return ledger.finish_upload(upload); }));
  }
  forget(upload.content);
  co_return {};
}

Task<FileLine::Said> FileUploads::read(const json::value& fields) {
  const std::string token = Form(fields).text("token");
  auto said = co_await copies_.in_ledger([&](FileLedger& ledger) -> Result<FileLine::Said> {
    const auto upload = ledger.upload_by_token(system_, token);
    WAYBILL_TRY(upload);
    if (!*upload) {
      return fail(ErrorCode::unavailable, "a newer upload has taken the file's place");
    }
    const auto piece = link::Piece::read(fields, (*upload)->file.size);
    const auto content = ledger.open_content(**upload);
    WAYBILL_TRY(piece);
    WAYBILL_TRY(content);
    auto bytes = files::read_piece(*content, piece->offset, piece->size);
    WAYBILL_TRY(bytes);
    return FileLine::Said{.bytes = std::move(*bytes)};
  });
  // The hub then refuses it, and so it holds up no message.
  if (!said && said.error().code == Errc::damaged) {
    log_error("{}", said.error().text);
    co_return fail(ErrorCode::malformed_request, "it has been damaged on the adapter's disk");
  }
  co_return said;
}

}  // namespace waybill::adapter
