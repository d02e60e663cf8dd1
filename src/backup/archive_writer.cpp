#include "backup/archive.hpp"
#include "backup/archive_format.hpp"

namespace waybill::backup {

Result<ArchiveWriter> ArchiveWriter::plan(Description description, std::vector<Section> sections) {
  ArchiveWriter writer;
  description.size = format::header_size + format::check_size;
  for (Section& section : sections) {
    auto files = section.files->list();
    WAYBILL_TRY(files);
    for (const auto& [name, size] : *files) {
      if (!format::is_plain(name)) {
        return fail(Errc::damaged, "a backup cannot hold a file named '{}'", name);
      }
      description.size += format::stored_size(size);
    }
    writer.planned_.push_back({std::move(section), std::move(*files)});
  }
  writer.description_ = description;
  writer.piece_.resize(mib + format::block_size + format::check_size);
  return writer;
}

Result<Bytes> ArchiveWriter::next() {
  char* const start = piece_.data();
  char* to = start;
  while (section_ < planned_.size() && to < start + mib) {
    if (Planned& planned = planned_[section_]; file_ == planned.files.size()) {
      planned = {};  // what it kept from being deleted may go now
      ++section_;
      file_ = 0;
      continue;
    }
    const auto end = add_block(to);
    WAYBILL_TRY(end);
    chain_ = format::chained(chain_.value_or(0), {to, *end});
    to = put(*end, *chain_);
  }
  return Bytes(start, to);
}

// Returns where it ends.
Result<char*> ArchiveWriter::add_block(char* to) {
  if (!chain_) {
    to = put(put(put_bytes(to, format::magic), format::version), storage::format_version);
    to = put(put(to, description_.size), milliseconds_of(description_.taken));
    return put(put(to, uint64_t{description_.journals}), description_.last_run);
  }
  const auto& [section, files] = planned_[section_];
  const storage::Disk::Listed& file = files[file_];
  if (offset_) {
    const size_t size = std::min<uint64_t>(format::block_size, file.size - *offset_);
    WAYBILL_TRY(section.files->read(file, *offset_, {to, size}));
    *offset_ += size;
    to += size;
  } else {
    to = put_bytes(put(put(put(to, section.area), section.journal), file.size), file.name);
    to = std::fill_n(to, format::name_size - file.name.size(), '\0');
    offset_ = 0;
  }
  if (offset_ == file.size) {
    offset_.reset();
    ++file_;
  }
  return to;
}

}  // namespace waybill::backup
