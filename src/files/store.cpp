#include "files/store.hpp"

namespace waybill::files {

Store::Store(Depot& depot, definitions::Bucket bucket)
    : depot_(depot), bucket_(std::move(bucket)), space_((bucket_.s3 ? "s3/" : "") + bucket_.name) {}

void Store::start() {
  depot_.tasks().start(note_use(), [self = shared_from_this()](const Result<>& /*noted*/) {});
}

Index::Put Store::terms_of_put(bool is_own) const {
  return {space_, bucket_.notify.empty() ? Bytes() : bucket_.name, is_own};
}

Task<> Store::note_use() {
  const auto has_files =
      co_await depot_.on_disk([&](Folder& folder) { return folder.index().has_files(space_); });
  WAYBILL_CO_TRY(has_files);
  const auto current = depot_.store_of(bucket_.name);
  if (current && (*current)->space_ == space_ && !depot_.is_stopping()) {
    definitions::note_whether_filled(depot_.bus().engine(), bucket_.name, *has_files);
  }
  co_return {};
}

Task<File> Store::find(const Name& name) {
  co_return co_await depot_.on_disk(
      [&](Folder& folder) { return folder.index().get(space_, name); });
}

Task<std::string> Store::read(const File& file, uint64_t offset, uint64_t size) {
  co_return co_await depot_.on_disk([&](Folder& folder) -> Result<std::string> {
    const auto content = folder.open_content(file);
    WAYBILL_TRY(content);
    return read_piece(*content, offset, size);
  });
}

Task<Store::Page> Store::list(Bytes prefix, Bytes after, size_t limit) {
  auto files = co_await depot_.on_disk(
      [&](Folder& folder) { return folder.index().list(space_, prefix, after, limit + 1); });
  WAYBILL_CO_TRY(files);
  Page page{std::move(*files)};
  page.has_more = page.files.size() > limit;
  page.files.resize(std::min(page.files.size(), limit));
  co_return page;
}

Task<File> Store::put(File file, Inflow& body) {
  WAYBILL_CO_TRY(body.check_size());
  const Name link{file.id};
  if (!link.id.empty()) {
    const auto known =
        co_await depot_.on_disk([&](Folder& folder) { return folder.index().find(space_, link); });
    WAYBILL_CO_TRY(known);
    if (*known) {
      file.key = (*known)->key;
    } else if (file.key.empty()) {
      co_return no_such_file(link);
    }
  }
  auto stored = co_await write(file, body);
  WAYBILL_CO_TRY(stored);
  if (stored->version > 1) {
    depot_.announce_changes();
  } else {
    co_await note_use();
  }
  if (!link.id.empty()) {
    stored->id = link.id;
  }
  co_return stored;
}

Task<> Store::remove(const Name& name, Time if_stored_by) {
  WAYBILL_CO_TRY(co_await erase(name, if_stored_by));
  co_await note_use();
  co_return {};
}

}  // namespace waybill::files
