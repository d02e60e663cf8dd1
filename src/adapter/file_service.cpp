#include "adapter/file_service.hpp"

#include "adapter/file_uploads.hpp"
#include "files/calls.hpp"

namespace waybill::adapter {
namespace {

using files::File;
using files::Name;
using Said = FileLine::Said;

// A file may be replaced while it is fetched.
constexpr int most_fetches = 3;

bool has_code(const Error& error, ErrorCode code) {
  return error.catalogued == code;
}

// One system's end of the link.
struct Counterpart final : FileLine::End {
  Counterpart(FileCopies& its, const std::string& address, const std::string& hub_url)
      : copies(its), system(address), uploads(its, address, hub_url) {}

  Task<Said> serve(FileLine& from, const std::string& verb, const json::value& fields) override {
    if (verb == link::verb::read) {
      co_return co_await uploads.read(fields);
    }
    if (verb == link::verb::terms) {
      WAYBILL_CO_TRY(co_await uploads.take_terms(fields));
    } else if (verb == link::verb::keep) {
      WAYBILL_CO_TRY(co_await keep(from, fields));
    } else {
      co_return fail(ErrorCode::malformed_request, "the adapter knows no call '{}'", verb);
    }
    co_return Said{};
  }

  Task<> keep(FileLine& from, const json::value& fields) {
    Form form(fields);
    const Mention mention = Mention::read(form);
    const json::value* described = form.find("file");
    const auto file = link::read_file(described != nullptr ? *described : json::value());
    WAYBILL_CO_TRY(form.finish(false));
    WAYBILL_CO_TRY(file);
    const Result<> fetched = co_await copies.fetch(from, system, mention, *file, true);
    if (!fetched && from.link() != nullptr) {
      // The message comes all the same, and must not lead to an older version.
      co_await copies.remove(system, mention);
    }
    co_return fetched;
  }

  bool may_have_files_to_send() const override { return uploads.may_have_some(); }
  Task<> send_ahead(FileLine& to, const Mention& mention) override {
    return uploads.insist(to, mention);
  }

  FileCopies& copies;
  const std::string system;
  FileUploads uploads;
  std::shared_ptr<FileLine> line;  // the latest
};

// A bucket of the hub's, for one call of one system.
class RemoteStore final : public files::Store {
 public:
  RemoteStore(Counterpart& part, const std::string& name)
      : Store(part.copies.depot(), {.name = name, .max_size = part.uploads.max_size_in(name)}),
        part_(part),
        copies_(part.copies),
        line_(part.line) {}

  std::string origin_for(const net::HttpRequest& /*request*/) const override {
    return part_.uploads.origin();
  }

  Task<File> find(const Name& name) override {
    const Mention mention = mention_of(name);
    const auto found = co_await look_for(mention);
    WAYBILL_CO_TRY(found);
    co_return found->held.file;
  }

  Task<> send(const Name& name, net::HttpCall& http) override {
    const Mention mention = mention_of(name);
    for (int fetches = 1;; ++fetches) {
      const auto found = co_await look_for(mention);
      WAYBILL_CO_TRY(found);
      const files::Portion portion = files::portion_for(http.request(), found->held.file);
      if (!portion.size) {
        http.respond(portion.head);
        co_return {};
      }
      if (http.request().method == "HEAD") {
        http.respond_in_pieces(portion.head, *portion.size, [] {});
        co_return {};
      }
      auto content = co_await open(mention, *found);
      if (content) {
        co_return co_await files::send_portion(depot(), http, portion, *content);
      }
      const Error& error = content.error();
      const bool may_pass = error.code == Errc::damaged || has_code(error, ErrorCode::unavailable);
      if (!may_pass || fetches == most_fetches) {
        co_return std::unexpected(error);
      }
    }
  }

  Task<Page> list(Bytes prefix, Bytes after, size_t limit) override {
    const json::object fields{
        {"bucket", bucket().name}, {"prefix", prefix}, {"after", after}, {"limit", limit}};
    const auto said = co_await ask(link::verb::list, fields);
    WAYBILL_CO_TRY(said);
    Form form(said->fields);
    Page page;
    const json::value* listed = form.find("files");
    for (size_t at = 0; listed != nullptr && listed->is_array() && at < listed->get_array().size();
         ++at) {
      auto file = link::read_file(listed->get_array()[at]);
      WAYBILL_CO_TRY(file);
      page.files.push_back(std::move(*file));
    }
    page.has_more = form.flag("has_more", false) && !page.files.empty();
    co_return page;
  }

  Task<File> put(File file, files::Inflow& body) override {
    WAYBILL_CO_TRY(part_.uploads.check_rights(bucket().name, true));
    WAYBILL_CO_TRY(body.check_size());
    co_return co_await write(std::move(file), body);
  }

  Task<File> rename(const Name& name, const std::string& key) override {
    const Mention mention = mention_of(name);
    WAYBILL_CO_TRY(check_change());
    WAYBILL_CO_TRY(co_await part_.uploads.send(*line_, mention));
    json::object fields = mention.to_json();
    fields["to"] = key;
    const auto said = co_await ask(link::verb::rename, fields);
    WAYBILL_CO_TRY(said);
    co_return link::read_file(said->fields);
  }

 private:
  struct Found {
    enum class Is : uint8_t { upload, copy, at_the_hub };

    Is is;
    Held held;
  };

  Mention mention_of(const Name& name) const { return {bucket().name, name}; }

  Task<Said> ask(Bytes verb, const json::object& fields) {
    if (!line_) {
      co_return link::link_is_down();
    }
    co_return co_await line_->call(verb, fields);
  }

  // For one that only the hub can make.
  Result<> check_change() const {
    WAYBILL_TRY(part_.uploads.check_rights(bucket().name, true));
    return line_ && line_->link() != nullptr ? Result<>() : link::link_is_down();
  }

  Task<File> write(File file, files::Inflow& body) override {
    return part_.uploads.take(bucket().name, std::move(file), body);
  }

  Task<> erase(const Name& name, Time /*if_stored_by*/) override {
    Mention mention = mention_of(name);
    const auto upload = co_await part_.uploads.find(mention);
    WAYBILL_CO_TRY(upload);
    if (*upload && (*upload)->is_refused) {
      co_return co_await part_.uploads.withdraw(**upload);
    }
    WAYBILL_CO_TRY(check_change());
    if (*upload) {
      WAYBILL_CO_TRY(co_await part_.uploads.withdraw(**upload));
      // The hub may have an older version, which that link has never led to.
      if (const std::string& key = (*upload)->file.key; !key.empty()) {
        mention.name = {.key = key};
      }
    }
    const json::object fields = mention.to_json();
    const auto said = co_await ask(link::verb::remove, fields);
    if (!said && !(*upload && has_code(said.error(), ErrorCode::not_found))) {
      co_return std::unexpected(said.error());
    }
    co_return co_await copies_.remove(part_.system, mention);
  }

  // An upload that waits is the newest version. One that was refused is all that there is, or else
  // no version at all.
  Task<Found> look_for(const Mention& mention) {
    const auto upload = co_await find_upload(mention);
    WAYBILL_CO_TRY(upload);
    if (*upload && !(*upload)->is_refused) {
      co_return Found{Found::Is::upload, **upload};
    }
    auto found = co_await look_beyond_uploads(mention);
    if (!found && *upload) {
      co_return Found{Found::Is::upload, **upload};
    }
    co_return found;
  }

  // It may have been replaced by its key, and be asked for by an older link.
  Task<std::optional<Held>> find_upload(const Mention& mention) {
    co_return co_await copies_.in_ledger([&](FileLedger& ledger) {
      auto own = ledger.latest_upload({part_.system, mention});
      return !own || *own ? own : ledger.first_upload_for({part_.system, mention});
    });
  }

  Task<Found> look_beyond_uploads(const Mention& mention) {
    const json::object fields = mention.to_json();
    const auto said = co_await ask(link::verb::find, fields);
    if (said) {
      auto file = link::read_file(said->fields);
      WAYBILL_CO_TRY(file);
      co_return Found{Found::Is::at_the_hub, {.file = std::move(*file)}};
    }
    const bool is_gone = has_code(said.error(), ErrorCode::not_found);
    if (!is_gone && !has_code(said.error(), ErrorCode::hub_unreachable)) {
      co_return std::unexpected(said.error());
    }
    WAYBILL_CO_TRY(part_.uploads.check_rights(bucket().name, false));
    const auto copy = co_await copies_.find(part_.system, mention);
    WAYBILL_CO_TRY(copy);
    if (!*copy) {
      co_return std::unexpected(said.error());
    }
    // The hub lets a file expire without knowing of the messages that wait here.
    if (is_gone) {
      const auto is_named = co_await copies_.is_named(**copy);
      WAYBILL_CO_TRY(is_named);
      if (!*is_named) {
        WAYBILL_CO_TRY(co_await copies_.remove(part_.system, mention));
        co_return std::unexpected(said.error());
      }
    }
    co_return Found{Found::Is::copy, **copy};
  }

  Task<storage::Descriptor> open(const Mention& mention, const Found& found) {
    if (found.is == Found::Is::at_the_hub) {
      WAYBILL_CO_TRY(co_await copies_.fetch(*line_, part_.system, mention, found.held.file, false));
    } else if (found.is == Found::Is::copy) {
      co_await copies_.note_use(found.held);
    }
    co_return co_await copies_.in_ledger([&](FileLedger& ledger) -> Result<storage::Descriptor> {
      if (found.is != Found::Is::at_the_hub) {
        return ledger.open_content(found.held);
      }
      const auto copy = ledger.find_copy({part_.system, mention});
      WAYBILL_TRY(copy);
      if (!*copy || (*copy)->file.tag != found.held.file.tag) {
        return fail(ErrorCode::unavailable, "the file was replaced while it was on its way");
      }
      return ledger.open_content(**copy);
    });
  }

  Counterpart& part_;
  FileCopies& copies_;
  const std::shared_ptr<FileLine> line_;  // null before the first link
};

}  // namespace

struct FileService::Parts {
  Parts(bus::Bus& bus, const std::filesystem::path& data_folder, CopyBounds bounds)
      : depot(bus, data_folder, {}), copies(depot, data_folder, bounds) {}

  files::Depot depot;
  FileCopies copies;
  std::map<std::string, Counterpart, std::less<>> counterparts;  // by address
};

FileService::FileService(Adapter& adapter, const std::filesystem::path& data_folder,
                         const Configuration& configuration)
    : parts_(std::make_unique<Parts>(adapter.outposts().front().bus(), data_folder,
                                     configuration.copies)) {
  for (const Outpost& outpost : adapter.outposts()) {
    parts_->counterparts.try_emplace(outpost.address(), parts_->copies, outpost.address(),
                                     configuration.hub.urls.front());
  }
  adapter.add(*this);
}

FileService::~FileService() = default;

bool FileService::is_for_files(const net::HttpRequest& request) {
  const auto& path = request.path;
  return path.size() >= 2 && path[0] == "bus" &&
         (path[1] == files::files_path || path[1] == files::links_path);
}

void FileService::handle(const bus::HttpCallRef& http) {
  bus::Bus& bus = parts_->depot.bus();
  bus::admit(bus, http, [this, &bus, http](const engine::Login& login) {
    const bus::System* system = bus.system_of(*login.user);
    const auto& path = http->request().path;
    const std::string bucket = path.size() > 2 ? path[2] : "";
    if (system == nullptr) {
      bus::refuse(bus, *http, bus::not_a_system(*login.user).error());
    } else if (!files::check_key(bucket) || bucket.size() > UINT8_MAX || bucket.contains('/')) {
      bus::refuse(bus, *http, fail(ErrorCode::not_found, "no bucket can have that name").error(),
                  system->address);
    } else {
      Counterpart& part = parts_->counterparts.at(system->address);
      files::serve_call(std::make_shared<RemoteStore>(part, bucket), http, part.system);
    }
  });
}

void FileService::connected(Outpost& outpost) {
  Counterpart& part = parts_->counterparts.at(outpost.address());
  part.line = FileLine::attach(*outpost.link(), parts_->depot, part);
  part.uploads.connect(part.line);
}

bool FileService::claim(Outpost& /*outpost*/, const engine::Publication& publication) {
  if (parts_->copies.is_in_use()) {
    parts_->copies.note_message(publication.properties().headers().text(envelope::file));
  }
  return false;
}

}  // namespace waybill::adapter
