#include "link/file_office.hpp"

#include <fcntl.h>

#include "files/calls.hpp"
#include "files/sha256.hpp"
#include "link/file_pull.hpp"
#include "storage/format.hpp"

namespace waybill::link {
namespace {

using files::Draft;
using files::File;
using files::Folder;
using Said = FileLine::Said;
using StoreRef = std::shared_ptr<files::Store>;

constexpr size_t largest_page = 1000;
constexpr int tries_before_a_message = 3;
// The adapter keeps a copy for longer than this, whatever names it.
constexpr Duration trust_in_a_copy = 1s;
constexpr Duration alert_quiet = 24h;

// What trying again would not change.
bool is_refusal(const Error& error) {
  return error.catalogued != ErrorCode::none && error.catalogued < ErrorCode::disk_full;
}

Result<> check_form(const Form& form) {
  const Result<> read = form.finish(false);
  return read ? read : fail(ErrorCode::malformed_request, "{}", read.error().text);
}

// A file that has come whole, on its way into a store.
class Arrived final : public files::Inflow {
 public:
  Arrived(files::Store& store, uint64_t size, const Draft* whole)
      : Inflow(store.depot(), nullptr, store.bucket().max_size),
        store_(store),
        size_(size),
        whole_(whole) {}

  uint64_t declared_size() const override { return size_; }
  bool is_over() const override { return given_ == size_; }

  Task<Draft> take(uint64_t most, bool is_to_stay, const std::function<void(Bytes)>& see) override {
    const uint64_t start = given_.value_or(0);
    const uint64_t size = std::min(most, size_ - start);
    given_ = start + size;
    auto draft = co_await store_.depot().on_disk(
        [&](Folder& folder) { return folder.begin(is_to_stay ? 0 : size, is_to_stay); });
    WAYBILL_CO_TRY(draft);
    if (is_to_stay) {
      co_return co_await store_.depot().on_disk(
          [&](Folder& folder) { return put_in_place_of(folder, std::move(*draft)); });
    }
    while (draft->size < size) {
      const Result<> copied = co_await store_.depot().on_disk([&](Folder& folder) {
        Result<> added = copy_piece(folder, *draft, start, size, see);
        if (!added) {
          std::ignore = folder.discard(std::move(*draft));
        }
        return added;
      });
      WAYBILL_CO_TRY(copied);
    }
    co_return std::move(draft);
  }

 private:
  // So that it is not written twice.
  Result<Draft> put_in_place_of(Folder& folder, Draft empty) const {
    const std::filesystem::path path = empty.descriptor.path();
    const Result<> moved = move_file(whole_->descriptor.path(), path);
    auto content = moved ? storage::Descriptor::open(path, O_RDWR) : std::unexpected(moved.error());
    if (!content) {
      std::ignore = folder.discard(std::move(empty));
      return std::unexpected(content.error());
    }
    return Draft{empty.tag, std::move(*content), true, size_};
  }

  Result<> copy_piece(Folder& folder, Draft& part, uint64_t start, uint64_t size,
                      const std::function<void(Bytes)>& see) const {
    const auto piece = files::read_piece(whole_->descriptor, start + part.size, size - part.size);
    WAYBILL_TRY(piece);
    see(*piece);
    return folder.append(part, *piece);
  }

  files::Store& store_;
  const uint64_t size_;
  const Draft* const whole_;
  std::optional<uint64_t> given_;
};

}  // namespace

struct FileOffice::Parts {
  files::Depot& depot;
  const std::string public_address;
  Arrivals arrivals;
  std::map<std::string, std::unique_ptr<Clerk>> clerks;  // by address
  uint64_t told_version = 0;
};

// For one system.
class FileOffice::Clerk final : FileLine::End {
 public:
  Clerk(Parts& office, std::string address)
      : office_(office), depot_(office.depot), address_(std::move(address)) {}

  void connect(Link& link) {
    line_ = FileLine::attach(link, depot_, *this);
    told_.clear();
    copy_ = {};
    tell_terms();
  }

  void tell_terms() {
    if (line_->link() == nullptr) {
      return;
    }
    const engine::User& user = line_->link()->client().user();
    json::object buckets;
    for (const auto& [name, store] : depot_.stores()) {
      const definitions::Bucket& bucket = store->bucket();
      buckets[name] = {
          {"reads", files::check_rights(depot_.bus(), user, bucket, false).has_value()},
          {"writes", files::check_rights(depot_.bus(), user, bucket, true).has_value()},
          {"max_size", std::min<uint64_t>(bucket.max_size.value_or(UINT64_MAX), INT64_MAX)}};
    }
    has_buckets_ = !buckets.empty();
    json::object terms{{"origin", office_.public_address}, {"buckets", std::move(buckets)}};
    if (terms != told_) {
      told_ = terms;
      line_->begin(verb::terms, std::move(terms));
    }
  }

 private:
  struct Offer {
    Mention mention;
    std::string token;
    File file;
    std::string digest;
    std::string origin;
  };

  // What the adapter has last said that it has.
  struct Copy {
    std::string mention;
    std::string tag;
    Duration until{};
  };

  Result<StoreRef> store_for(FileLine& line, Bytes bucket, bool writes) {
    if (line.link() == nullptr) {
      return link_is_down();
    }
    auto store = depot_.store_of(bucket);
    WAYBILL_TRY(store);
    WAYBILL_TRY(files::check_rights(depot_.bus(), line.link()->client().user(), (*store)->bucket(),
                                    writes));
    return store;
  }

  std::string name_for(Bytes token) const {
    return fmt::format("{:016x}.{}", storage::checksum(address_), token);
  }

  Task<Said> serve(FileLine& line, const std::string& verb, const json::value& fields) override {
    if (verb == verb::store) {
      return take_upload(line, fields);
    }
    if (verb == verb::forget) {
      return forget(fields);
    }
    return verb == verb::list ? list(line, fields) : serve_for_a_file(line, verb, fields);
  }

  Task<Said> serve_for_a_file(FileLine& line, const std::string& verb, const json::value& fields) {
    Form form(fields);
    const Mention mention = Mention::read(form);
    const std::string tag = form.text("tag", "");
    const std::string new_key = form.text("to", "");
    WAYBILL_CO_TRY(check_form(form));
    const bool writes = verb == verb::rename || verb == verb::remove;
    const auto store = store_for(line, mention.bucket, writes);
    WAYBILL_CO_TRY(store);
    Said said;
    if (verb == verb::remove) {
      WAYBILL_CO_TRY(co_await (*store)->remove(mention.name));
      co_return said;
    }
    if (verb == verb::rename) {
      WAYBILL_CO_TRY(files::check_key(new_key));
    } else if (verb != verb::find && verb != verb::read) {
      co_return fail(ErrorCode::malformed_request, "the hub knows no call '{}'", verb);
    }
    Task<File> finding =
        writes ? (*store)->rename(mention.name, new_key) : (*store)->find(mention.name);
    const auto file = co_await finding;
    WAYBILL_CO_TRY(file);
    if (verb != verb::read) {
      said.fields = to_json(*file);
      co_return said;
    }
    if (file->tag != tag) {
      co_return fail(ErrorCode::unavailable, "the file was replaced while it was on its way");
    }
    const auto piece = Piece::read(fields, file->size);
    WAYBILL_CO_TRY(piece);
    auto bytes = co_await (*store)->read(*file, piece->offset, piece->size);
    WAYBILL_CO_TRY(bytes);
    said.bytes = std::move(*bytes);
    co_return said;
  }

  Task<Said> list(FileLine& line, const json::value& fields) {
    Form form(fields);
    const auto store = store_for(line, form.name("bucket"), false);
    const std::string prefix = form.text("prefix");
    const std::string after = form.text("after");
    const auto limit = std::clamp<int64_t>(form.integer("limit"), 1, largest_page);
    WAYBILL_CO_TRY(check_form(form));
    WAYBILL_CO_TRY(store);
    const auto page = co_await (*store)->list(prefix, after, limit);
    WAYBILL_CO_TRY(page);
    json::array listed;
    for (const File& file : page->files) {
      listed.push_back(to_json(file));
    }
    co_return Said{json::object{{"files", std::move(listed)}, {"has_more", page->has_more}}};
  }

  Task<Said> forget(const json::value& fields) {
    const std::string token = Form(fields).text("token");
    WAYBILL_CO_TRY(files::check_id(token));
    const std::string name = name_for(token);
    co_return co_await depot_.on_disk([&](Folder& /*folder*/) {
      office_.arrivals.remove(name);
      return Result<Said>(Said{});
    });
  }

  Task<Said> take_upload(FileLine& line, const json::value& fields) {
    Form form(fields);
    Offer offer{.mention = Mention::read(form), .token = form.text("token")};
    offer.file = {.id = offer.mention.name.id,
                  .key = offer.mention.name.key,
                  .type = files::content_type_from(form.text("type")),
                  .writer = address_};
    offer.digest = form.text("sha256");
    offer.origin = form.text("origin");
    const auto size = static_cast<uint64_t>(std::max<int64_t>(form.integer("size"), 0));
    form.check("token", files::check_id(offer.token));
    form.check("id", files::check_id(offer.file.id));
    WAYBILL_CO_TRY(check_form(form));
    // What an earlier link has offered may still be on its way into S3.
    const std::string& which = offer.file.key.empty() ? offer.file.id : offer.file.key;
    files::Locks::Hold hold(depot_.locks(),
                            fmt::format("link/{}/{}/{}", address_, offer.mention.bucket, which));
    co_await hold.take();
    const Result<> stored = co_await store_once(line, offer, size);
    if (stored || !is_refusal(stored.error())) {
      WAYBILL_CO_TRY(stored);
      co_return Said{};
    }
    WAYBILL_CO_TRY(co_await tell_of_refusal(line, offer, stored.error()));
    co_return Said{json::object{{"refused", stored.error().text}}};
  }

  Task<> store_once(FileLine& line, const Offer& offer, uint64_t size) {
    const std::string name = name_for(offer.token);
    Arrivals& arrivals = office_.arrivals;
    const auto is_done = co_await depot_.on_disk(
        [&](Folder& /*folder*/) { return Result<bool>(arrivals.is_marked(name)); });
    WAYBILL_CO_TRY(is_done);
    if (*is_done) {
      co_return {};
    }
    const auto wanted = store_for(line, offer.mention.bucket, true);
    WAYBILL_CO_TRY(wanted);
    WAYBILL_CO_TRY(Arrived(**wanted, size, nullptr).check_size());
    auto draft =
        co_await depot_.on_disk([&](Folder& folder) { return arrivals.open(folder, name, size); });
    WAYBILL_CO_TRY(draft);
    const bool is_resumed = draft->size > 0;
    const json::object source{{"token", offer.token}};
    WAYBILL_CO_TRY(co_await arrivals.pull(line, *draft, size, source));
    const auto digest = co_await digest_of(*draft);
    WAYBILL_CO_TRY(digest);
    if (*digest != offer.digest) {
      co_await depot_.on_disk([&](Folder& folder) { return folder.discard(std::move(*draft)); });
      co_return is_resumed
          ? fail(ErrorCode::unavailable, "what the hub had of the file was damaged")
          : fail(ErrorCode::malformed_request, "it has been damaged on the adapter's disk");
    }
    // That may have taken hours.
    const auto store = store_for(line, offer.mention.bucket, true);
    WAYBILL_CO_TRY(store);
    Arrived arrived(**store, size, &*draft);
    WAYBILL_CO_TRY(co_await (*store)->put(offer.file, arrived));
    co_return co_await depot_.on_disk([&](Folder& /*folder*/) {
      const storage::Descriptor closing = std::move(draft->descriptor);
      return arrivals.mark(name);
    });
  }

  Task<std::string> digest_of(const Draft& draft) {
    files::Sha256 hash;
    for (uint64_t at = 0; at < draft.size;) {
      WAYBILL_CO_TRY(co_await depot_.on_disk([&](Folder& /*folder*/) -> Result<> {
        const auto piece = files::read_piece(draft.descriptor, at, draft.size - at);
        WAYBILL_TRY(piece);
        hash.add(*piece);
        at += piece->size();
        return {};
      }));
    }
    co_return hash.finish();
  }

  // The adapter stops offering it once it has our answer, so the notice is on disk first.
  Task<> tell_of_refusal(FileLine& line, const Offer& offer, const Error& error) {
    bus::Bus& bus = depot_.bus();
    const bus::System* system = bus.directory().find_system(address_);
    if (system == nullptr || line.link() == nullptr || depot_.is_stopping() ||
        bus.engine().context().store.is_full()) {
      co_return fail(ErrorCode::unavailable, "the hub cannot take the file now");
    }
    const std::string link = files::link_to(offer.origin, offer.mention.bucket, offer.file.id);
    const std::string words = fmt::format("the file '{}' for bucket '{}' stays at the adapter: {}",
                                          offer.file.key.empty() ? link : offer.file.key,
                                          offer.mention.bucket, error.text);
    TableWriter headers;
    headers.text(envelope::source, address_).text(envelope::message_id, link);
    Properties properties;
    properties.set(Property::headers, headers.bytes());
    const std::string encoded = properties.encode();
    bus.tell_source(*system->queue, {.properties = encoded},
                    bus.judge(engine::Failure::of(error.catalogued, words), false), false);
    bus.alerts().raise(
        file_refused_alert, address_, [&] { return fmt::format("of '{}', {}", address_, words); },
        alert_quiet);
    co_await depot_.wait_for_sync();
    co_return {};
  }

  bool may_have_files_to_send() const override { return has_buckets_; }

  Task<> send_ahead(FileLine& line, const Mention& mention) override {
    for (int tries = 1;; ++tries) {
      const Result<> sent = co_await offer_copy(line, mention);
      if (sent || is_refusal(sent.error())) {
        co_return {};  // it is missing, or not for this system
      }
      if (tries == tries_before_a_message || line.link() == nullptr) {
        co_return sent;
      }
    }
  }

  Task<> offer_copy(FileLine& line, const Mention& mention) {
    const auto store = store_for(line, mention.bucket, false);
    WAYBILL_CO_TRY(store);
    const auto file = co_await (*store)->find(mention.name);
    WAYBILL_CO_TRY(file);
    if (copy_.mention == mention.text() && copy_.tag == file->tag &&
        depot_.clock().uptime() < copy_.until) {
      co_return {};
    }
    json::object fields = mention.to_json();
    fields["file"] = to_json(*file);
    WAYBILL_CO_TRY(co_await line.call(verb::keep, fields));
    copy_ = {mention.text(), file->tag, depot_.clock().uptime() + trust_in_a_copy};
    co_return {};
  }

  Parts& office_;
  files::Depot& depot_;
  const std::string address_;
  std::shared_ptr<FileLine> line_;  // the latest
  json::object told_;
  bool has_buckets_ = false;
  Copy copy_;
};

FileOffice::FileOffice(Stations& stations, files::Depot& depot,
                       const std::filesystem::path& data_folder, const files::Settings& settings)
    : parts_(new Parts{depot, settings.public_address, Arrivals(depot, data_folder)}) {
  stations.add(*this);
}

FileOffice::~FileOffice() = default;

void FileOffice::connected(Station& station, const json::object& /*hello*/) {
  std::unique_ptr<Clerk>& clerk = parts_->clerks[station.address()];
  if (!clerk) {
    clerk = std::make_unique<Clerk>(*parts_, station.address());
  }
  clerk->connect(*station.link());
}

void FileOffice::end_turn() {
  const uint64_t version = parts_->depot.bus().engine().shelf().version();
  if (std::exchange(parts_->told_version, version) != version) {
    for (const auto& [address, clerk] : parts_->clerks) {
      clerk->tell_terms();
    }
  }
}

}  // namespace waybill::link
