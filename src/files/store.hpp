// One bucket's files, as the bucket is defined at one moment. Whoever awaits one of its tasks keeps
// it alive meanwhile. The engine's thread only.
#pragma once

#include "definitions/buckets.hpp"
#include "files/transfer.hpp"

namespace waybill::files {

class Store : public std::enable_shared_from_this<Store> {
 public:
  struct Page {
    std::vector<File> files;
    bool has_more = false;
  };

  Store(Depot& depot, definitions::Bucket bucket);
  virtual ~Store() = default;

  Depot& depot() const { return depot_; }
  const definitions::Bucket& bucket() const { return bucket_; }
  const std::string& space() const { return space_; }
  bool is_retired() const { return is_retired_; }

  // After each change of the definitions.
  void start();
  // The bucket is gone, or defined anew.
  void retire() { is_retired_ = true; }

  virtual Task<File> find(const Name& name);
  virtual Task<Page> list(Bytes prefix, Bytes after, size_t limit);
  // Answers a GET or a HEAD.
  virtual Task<> send(const Name& name, net::HttpCall& http) = 0;
  // Up to 128 KiB of that very content. It fails if the file has another by now.
  virtual Task<std::string> read(const File& file, uint64_t offset, uint64_t size);
  // What a link starts with, for this caller.
  virtual std::string origin_for(const net::HttpRequest& request) const {
    return depot_.origin_for(request);
  }
  // Where a client gets the bytes, if not from its link.
  virtual std::optional<std::string> signed_address(const File& /*file*/) const { return {}; }

  // If the file brings the id of a link that exists, that file is replaced, whatever its key is.
  virtual Task<File> put(File file, Inflow& body);
  virtual Task<File> rename(const Name& name, const std::string& key) = 0;
  // It is spared if it was stored later than that.
  Task<> remove(const Name& name, Time if_stored_by = Time::max());

  // Objects of these names may have changed in S3. It is done once that is noted on disk.
  virtual Task<> suspect(const std::vector<std::string>& /*objects*/) { co_return {}; }

  Index::Put terms_of_put(bool is_own) const;
  // Tells the definitions whether it has files.
  Task<> note_use();

 private:
  virtual Task<File> write(File file, Inflow& body) = 0;
  virtual Task<> erase(const Name& name, Time if_stored_by) = 0;

  Depot& depot_;
  const definitions::Bucket bucket_;
  const std::string space_;
  bool is_retired_ = false;
};

std::shared_ptr<Store> make_local_store(Depot& depot, const definitions::Bucket& bucket);
std::shared_ptr<Store> make_s3_store(Depot& depot, const definitions::Bucket& bucket);

}  // namespace waybill::files
