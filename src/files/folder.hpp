// The folder `files` in the data folder: the index, and the contents of the files that are kept
// here. The files worker only.
//
// A content never changes, and is named by its tag. It waits in `limbo` while the index is told of
// it or forgets it, so a start after a crash has only that folder to put in order.
#pragma once

#include "files/index.hpp"
#include "storage/descriptor.hpp"
#include "storage/frozen_files.hpp"

namespace waybill::files {

// A content that is arriving.
struct Draft {
  std::string tag;
  storage::Descriptor descriptor;
  bool is_to_stay = true;  // or else it is on its way to S3
  uint64_t size = 0;
};

inline constexpr const char* folder_name = "files";
inline constexpr const char* index_name = "index.db";
inline constexpr const char* cluster_folder_name = "cluster";  // inside the first

// In that folder.
std::filesystem::path place_of_content(Bytes tag);

Result<> sync_folder(const std::filesystem::path& path);
// Unless it exists.
Result<> make_folder(const std::filesystem::path& path);
// Unless the disk with that path has so much free beyond the reserve.
Result<> check_room(const std::filesystem::path& path, uint64_t reserve, uint64_t size);
// One that is to stay is written out as it grows.
Result<> append(Draft& draft, Bytes piece);
Result<std::string> read_piece(const storage::Descriptor& content, uint64_t offset, uint64_t rest);

class Folder {
 public:
  // Uploads leave `reserve` bytes of the disk free.
  static Result<std::unique_ptr<Folder>> open(const std::filesystem::path& path, uint64_t reserve,
                                              storage::Catalog* catalog = nullptr);
  // For a cluster, whose index is in the catalog. It leaves alone what a single node has there.
  static Result<std::unique_ptr<Folder>> open_in_cluster(const std::filesystem::path& path,
                                                         uint64_t reserve,
                                                         storage::Catalog& catalog);
  Folder(std::filesystem::path path, uint64_t reserve, Index index)
      : path_(std::move(path)), reserve_(reserve), index_(std::move(index)) {}

  Index& index() { return index_; }

  Result<> check_room(uint64_t size) const { return files::check_room(path_, reserve_, size); }
  // Each must be kept or discarded.
  Result<Draft> begin(uint64_t expected_size, bool is_to_stay);
  Result<> append(Draft& draft, Bytes piece);
  Result<File> keep(Draft draft, const Index::Put& how, File file);
  Result<> discard(Draft draft);

  Result<storage::Descriptor> open_content(const File& file) const;
  Result<> remove(Bytes space, const File& file);

  // The contents that the index has now. For as long as the result lives, none is deleted.
  Result<std::shared_ptr<storage::FrozenFiles>> freeze();
  // Deletes those that were kept only for that.
  void thaw();

 private:
  std::filesystem::path place_of(Bytes tag) const { return path_ / place_of_content(tag); }
  std::filesystem::path limbo() const { return path_ / "limbo"; }
  Result<> move_to_limbo(const std::optional<File>& file);
  Result<> settle(const std::string& tag);
  void settle_or_warn(const std::string& tag);

  const std::filesystem::path path_;
  const uint64_t reserve_;
  Index index_;
  std::weak_ptr<void> frost_;
  std::vector<std::string> kept_;  // in limbo, while there is frost
};

}  // namespace waybill::files
