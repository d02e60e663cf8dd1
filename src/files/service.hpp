// Files as the rest of the program sees them: the calls below /bus/files, /bus/links and
// /bus/s3-events, and what the management API asks. The engine's thread only.
#pragma once

#include <filesystem>

#include "bus/answers.hpp"
#include "files/settings.hpp"

namespace waybill::files {

class Depot;
class Expiry;

class Service {
 public:
  using Reply = std::function<void(Result<json::value>)>;

  Service(bus::Bus& bus, const std::filesystem::path& data_folder, Settings settings);
  // The loop must have shut down.
  ~Service();

  // After recovery. `own_origin` starts a link for which nothing better is known.
  void start(std::string own_origin);

  Depot& depot();
  Expiry& expiry();

  static bool is_for_files(const net::HttpRequest& request);
  void handle(const bus::HttpCallRef& http);

  // For an administrator. The request gives the links' origin, and a list its query.
  void list(const net::HttpRequest& request, Bytes bucket, Reply reply);
  void show(const net::HttpRequest& request, Bytes bucket, Bytes key, Reply reply);
  // `reply` gets null once the content is sent, or else the error.
  void send(const bus::HttpCallRef& http, Bytes bucket, Bytes key, Reply reply);
  // The request's body, which has not been read yet.
  void store(const bus::HttpCallRef& http, Bytes bucket, Bytes key, Bytes writer, Reply reply);
  void remove(Bytes bucket, Bytes key, Reply reply);

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace waybill::files
