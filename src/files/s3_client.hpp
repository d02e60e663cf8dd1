// The calls to an S3 store that a bucket needs, by the keys of its files. One that fails in passing
// is tried three times. The engine's thread only.
#pragma once

#include "definitions/buckets.hpp"
#include "files/depot.hpp"
#include "files/sha256.hpp"
#include "files/signer.hpp"
#include "net/http_client.hpp"

namespace waybill::files {

class S3Client {
 public:
  struct Payload {
    const Draft& draft;
    std::string hash;
  };

  // Its files have a key, a size and a tag.
  struct Listing {
    std::vector<File> files;
    std::string next;  // empty at the end
  };

  // Amazon's limits. A part but the last must also have 5 MiB, and none may be over 5 GiB.
  static constexpr size_t most_parts = 10'000;

  // The place must outlive it.
  S3Client(Depot& depot, const definitions::S3Place& place);

  // Nothing for an object outside the prefix, or with a name that no key has, such as a folder's.
  std::optional<std::string> key_of(Bytes object) const;
  std::string signed_address(const File& file) const;

  // With its type too. Nothing if there is none.
  Task<std::optional<File>> head(const std::string& key);
  // It fails if the object has another tag by now.
  Task<std::string> read(const File& file, uint64_t offset, uint64_t size);
  Task<Listing> list(const std::string& from);
  Task<> remove(const std::string& key);

  // These give the tag of what they have made. A copy fails if its source has another by now.
  Task<std::string> put(const File& file, const Payload& payload);
  Task<std::string> copy(const File& source, const std::string& key);

  // Gives the upload's id. Parts are numbered from 1.
  Task<std::string> begin_upload(const std::string& key, const std::string& type);
  Task<std::string> put_part(const Chore& upload, size_t number, const Payload& payload);
  Task<std::string> copy_part(const Chore& upload, size_t number, const File& source,
                              uint64_t start, uint64_t size);
  Task<std::string> complete_upload(const Chore& upload, const std::vector<std::string>& tags);
  Task<> abort_upload(const Chore& upload);

 private:
  struct Call : Signer::Request {
    std::string body;
    const Payload* payload = nullptr;
    bool is_too_long = false;    // the object's name
    bool may_be_absent = false;  // so 404 is no failure
  };

  std::string object_of(Bytes key) const;
  Call call_for(Bytes method, Bytes object, const net::Url& server) const;
  Call call_for(Bytes method, Bytes key) const { return call_for(method, object_of(key), server_); }
  Call call_for_part(const Chore& upload, size_t number) const;
  void name_source(Call& call, const File& source) const;

  Task<net::HttpOutcome> attempt(Call call);
  Task<net::HttpAnswer> make(const Call& call);
  // What an element of the answer says, or else the header of that name.
  Task<std::string> ask(const Call& call, Bytes name);

  Depot& depot_;
  const definitions::S3Place& place_;
  const Signer signer_;
  const net::Url server_;
  const net::Url public_server_;
  const std::unique_ptr<net::HttpClient> http_;
};

}  // namespace waybill::files
