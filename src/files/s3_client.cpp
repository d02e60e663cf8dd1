#include "files/s3_client.hpp"

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <libxml/parser.h>

#include "base/text.hpp"
#include "files/transfer.hpp"
#include "transform/xml_watch.hpp"

namespace waybill::files {
namespace {

constexpr std::array<Duration, 2> pauses{100ms, 500ms};
constexpr size_t longest_answer = 8 * mib;

// An answer's body. One that is not XML has no elements.
class Document {
 public:
  explicit Document(Bytes text) : watch_(text.size()) {
    // A store that is slow to answer sends spaces first.
    text.remove_prefix(std::min(text.find('<'), text.size()));
    if (!text.empty()) {
      document_.reset(xmlReadMemory(text.data(), static_cast<int>(text.size()), nullptr, nullptr,
                                    XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING));
    }
  }

  const xmlNode* root() const {
    return document_ ? xmlDocGetRootElement(document_.get()) : nullptr;
  }
  bool is(Bytes name) const { return root() != nullptr && transform::view(root()->name) == name; }
  std::string text(Bytes name) const { return text_in(root(), name); }

  static std::vector<const xmlNode*> children(const xmlNode* parent, Bytes name) {
    std::vector<const xmlNode*> found;
    for (const xmlNode* child = parent != nullptr ? parent->children : nullptr; child != nullptr;
         child = child->next) {
      if (child->type == XML_ELEMENT_NODE && transform::view(child->name) == name) {
        found.push_back(child);
      }
    }
    return found;
  }

  static std::string text_in(const xmlNode* parent, Bytes name) {
    const auto found = children(parent, name);
    const xmlNode* text = found.empty() ? nullptr : found.front()->children;
    return std::string(text != nullptr && xmlNodeIsText(text) != 0 ? transform::view(text->content)
                                                                   : "");
  }

 private:
  transform::XmlWatch watch_;
  transform::Owned<xmlDoc, xmlFreeDoc> document_;
};

std::string unquoted(Bytes tag) {
  return escape_controls(
      boost::trim_copy_if(std::string(tag), [](char one) { return one == '"'; }));
}

net::Url server_of(const definitions::S3Place& place, Bytes endpoint) {
  net::Url url = net::Url::parse(endpoint).value_or(net::Url());
  if (place.is_virtual_host) {
    url.host = fmt::format("{}.{}", place.bucket, url.host);
  }
  return url;
}

// Proxies and stores take an empty part, "." and ".." for steps in a path. So these get a % in
// front, and so does whatever looks like the result.
bool is_step(Bytes part) {
  part.remove_prefix(std::min(part.find_first_not_of('%'), part.size()));
  return part.empty() || part == "." || part == "..";
}

std::vector<std::string> parts_of(Bytes path) {
  std::vector<std::string> parts;
  return boost::split(parts, path, [](char letter) { return letter == '/'; });
}

struct Complaint {
  Error error;
  bool may_pass = false;
};

std::optional<Complaint> complaint_in(const net::HttpOutcome& outcome, bool may_be_absent) {
  if (!outcome) {
    return Complaint{
        fail(ErrorCode::file_store_failed, "the S3 store: {}", outcome.error().text).error(),
        outcome.error().is != net::HttpFailure::Is::timed_out};
  }
  // A copy, or the end of an upload, may fail after its 200.
  const bool is_bad = !outcome->is_success() && !(may_be_absent && outcome->status == 404);
  if (!is_bad && (!outcome->is_success() || !outcome->body.contains("<Error"))) {
    return std::nullopt;
  }
  const Document document(outcome->body);
  // The answer to a HEAD has no body.
  const std::string code(outcome->header("x-minio-error-code").value_or(document.text("Code")));
  const bool blames_key = code.starts_with("KeyTooLong") || code == "XMinioInvalidObjectName" ||
                          code == "XMinioInvalidResourceName";
  return Complaint{
      fail(blames_key ? ErrorCode::malformed_request : ErrorCode::file_store_failed,
           "the S3 store answers {}{}", outcome->status,
           code.empty() ? ""
                        : fmt::format(" {}: {}", cut_between_characters(code, 64),
                                      cut_between_characters(document.text("Message"), 256)))
          .error(),
      !is_bad || outcome->status >= 500};
}

std::unexpected<Error> lacks(Bytes what) {
  return fail(ErrorCode::file_store_failed, "the S3 store's answer has no {}", what);
}

}  // namespace

S3Client::S3Client(Depot& depot, const definitions::S3Place& place)
    : depot_(depot),
      place_(place),
      signer_{place.access_key, place.secret_key, place.region},
      server_(server_of(place, place.endpoint)),
      public_server_(server_of(place, place.public_endpoint)),
      // Amazon closes a connection that has been idle for 20 seconds.
      http_(net::HttpClient::make(depot.bus().loop(), server_,
                                  {.tls = {place.authorities}, .idle_timeout = 15s})) {}

std::string S3Client::object_of(Bytes key) const {
  std::vector<std::string> parts = parts_of(key);
  for (std::string& part : parts) {
    part.insert(0, is_step(part) ? "%" : "");
  }
  return place_.prefix + boost::join(parts, "/");
}

std::optional<std::string> S3Client::key_of(Bytes object) const {
  std::vector<std::string> parts =
      parts_of(object.substr(std::min(place_.prefix.size(), object.size())));
  for (std::string& part : parts) {
    part.erase(0, is_step(part) ? 1 : 0);
  }
  std::string key = boost::join(parts, "/");
  return check_key(key) && object_of(key) == object ? std::optional(std::move(key)) : std::nullopt;
}

S3Client::Call S3Client::call_for(Bytes method, Bytes object, const net::Url& server) const {
  Call call;
  call.method = method;
  call.path = fmt::format("{}/{}", place_.is_virtual_host ? "" : "/" + place_.bucket, object);
  call.headers["host"] = server.authority();
  call.is_too_long = object.size() > longest_key;
  return call;
}

S3Client::Call S3Client::call_for_part(const Chore& upload, size_t number) const {
  Call call = call_for("PUT", upload.key);
  call.query = {{"partNumber", std::to_string(number)}, {"uploadId", upload.upload}};
  return call;
}

void S3Client::name_source(Call& call, const File& source) const {
  call.headers["x-amz-copy-source"] =
      encoded_path(fmt::format("/{}/{}", place_.bucket, object_of(source.key)));
  call.headers["x-amz-copy-source-if-match"] = fmt::format("\"{}\"", source.tag);
}

std::string S3Client::signed_address(const File& file) const {
  Call call = call_for("GET", object_of(file.key), public_server_);
  call.query["response-content-disposition"] = disposition_of(file);
  signer_.presign(call, std::chrono::ceil<std::chrono::seconds>(place_.signed_for),
                  depot_.clock().now());
  return fmt::format("{}://{}{}", public_server_.is_secure ? "https" : "http",
                     public_server_.authority(), call.target());
}

Task<net::HttpOutcome> S3Client::attempt(Call call) {
  signer_.sign(call, call.payload != nullptr ? call.payload->hash : Sha256::of(call.body),
               depot_.clock().now());
  const std::string target = call.target();
  const net::HttpHeaders headers(call.headers.begin(), call.headers.end());
  net::HttpClient::Request request{.method = call.method,
                                   .target = target,
                                   .headers = &headers,
                                   .body = call.body,
                                   .max_body_size = longest_answer,
                                   .timeout = place_.timeout};
  Signal signal(depot_.clock());
  std::optional<net::HttpOutcome> outcome;
  if (call.payload != nullptr && call.payload->draft.size > 0) {
    request.streamed_size = call.payload->draft.size;
    request.more = [&signal] { signal.raise(); };
  }
  const auto exchange = http_->send(std::move(request), [&](net::HttpOutcome result) {
    outcome = std::move(result);
    signal.raise();
  });
  for (uint64_t sent = 0; !outcome;) {
    co_await signal.wait();
    if (outcome) {
      break;
    }
    const Draft& draft = call.payload->draft;
    const auto piece = co_await depot_.on_disk(
        [&](Folder& /*folder*/) { return read_piece(draft.descriptor, sent, draft.size - sent); });
    if (!piece) {
      exchange->cancel();
      co_return std::unexpected(piece.error());
    }
    sent += piece->size();
    exchange->write(*piece);
  }
  co_return Result<net::HttpOutcome>(std::in_place, std::move(*outcome));
}

Task<net::HttpAnswer> S3Client::make(const Call& call) {
  if (call.is_too_long) {
    co_return fail(ErrorCode::malformed_request,
                   "with the bucket's prefix, the key is over {} bytes", longest_key);
  }
  for (size_t failures = 0;; ++failures) {
    auto outcome = co_await attempt(call);
    WAYBILL_CO_TRY(outcome);
    const auto complaint = complaint_in(*outcome, call.may_be_absent);
    if (!complaint) {
      co_return std::move(**outcome);
    }
    if (!complaint->may_pass || failures == pauses.size()) {
      co_return std::unexpected(complaint->error);
    }
    co_await pause(depot_.clock(), pauses[failures]);
  }
}

Task<std::string> S3Client::ask(const Call& call, Bytes name) {
  const auto answer = co_await make(call);
  WAYBILL_CO_TRY(answer);
  std::string value =
      unquoted(call.payload != nullptr ? std::string(answer->header(name).value_or(""))
                                       : Document(answer->body).text(name));
  if (value.empty()) {
    co_return lacks(name);
  }
  co_return value;
}

Task<std::optional<File>> S3Client::head(const std::string& key) {
  Call call = call_for("HEAD", key);
  call.may_be_absent = true;
  const auto answer = co_await make(call);
  WAYBILL_CO_TRY(answer);
  std::optional<File> file;
  if (answer->is_success()) {
    const auto size = parse_number<uint64_t>(answer->header("Content-Length").value_or(""));
    if (!size || !answer->header("ETag")) {
      co_return lacks("size or ETag");
    }
    file = {.key = key,
            .size = *size,
            .type = content_type_from(answer->header("Content-Type")),
            .tag = unquoted(*answer->header("ETag"))};
  }
  co_return file;
}

Task<std::string> S3Client::read(const File& file, uint64_t offset, uint64_t size) {
  Call call = call_for("GET", file.key);
  call.headers["range"] = fmt::format("bytes={}-{}", offset, offset + size - 1);
  call.headers["if-match"] = fmt::format("\"{}\"", file.tag);
  auto answer = co_await make(call);
  WAYBILL_CO_TRY(answer);
  if (answer->body.size() != size) {
    co_return lacks("range of the object");
  }
  co_return std::move(answer->body);
}

Task<S3Client::Listing> S3Client::list(const std::string& from) {
  Call call = call_for("GET", "", server_);
  call.query = {{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", place_.prefix}};
  if (!from.empty()) {
    call.query["continuation-token"] = from;
  }
  const auto answer = co_await make(call);
  WAYBILL_CO_TRY(answer);
  co_return co_await depot_.on_disk([&](Folder& /*folder*/) -> Result<Listing> {
    const Document document(answer->body);
    Listing listing{.next = document.text("NextContinuationToken")};
    if (!document.is("ListBucketResult") ||
        (document.text("IsTruncated") == "true" && listing.next.empty())) {
      return lacks("list of objects");
    }
    const bool is_encoded = document.text("EncodingType") == "url";
    for (const xmlNode* object : Document::children(document.root(), "Contents")) {
      const std::string name = Document::text_in(object, "Key");
      if (auto key = key_of(is_encoded ? percent_decoded(name, true) : name)) {
        listing.files.push_back(
            {.key = std::move(*key),
             .size = parse_number<uint64_t>(Document::text_in(object, "Size")).value_or(0),
             .tag = unquoted(Document::text_in(object, "ETag"))});
      }
    }
    return listing;
  });
}

Task<> S3Client::remove(const std::string& key) {
  const Call call = call_for("DELETE", key);
  WAYBILL_CO_TRY(co_await make(call));
  co_return {};
}

Task<std::string> S3Client::put(const File& file, const Payload& payload) {
  Call call = call_for("PUT", file.key);
  call.headers["content-type"] = file.type;
  call.payload = &payload;
  co_return co_await ask(call, "ETag");
}

Task<std::string> S3Client::copy(const File& source, const std::string& key) {
  Call call = call_for("PUT", key);
  name_source(call, source);
  co_return co_await ask(call, "ETag");
}

Task<std::string> S3Client::begin_upload(const std::string& key, const std::string& type) {
  Call call = call_for("POST", key);
  call.query["uploads"] = "";
  call.headers["content-type"] = type;
  co_return co_await ask(call, "UploadId");
}

Task<std::string> S3Client::put_part(const Chore& upload, size_t number, const Payload& payload) {
  Call call = call_for_part(upload, number);
  call.payload = &payload;
  co_return co_await ask(call, "ETag");
}

Task<std::string> S3Client::copy_part(const Chore& upload, size_t number, const File& source,
                                      uint64_t start, uint64_t size) {
  Call call = call_for_part(upload, number);
  name_source(call, source);
  call.headers["x-amz-copy-source-range"] = fmt::format("bytes={}-{}", start, start + size - 1);
  co_return co_await ask(call, "ETag");
}

Task<std::string> S3Client::complete_upload(const Chore& upload,
                                            const std::vector<std::string>& tags) {
  Call call = call_for("POST", upload.key);
  call.query["uploadId"] = upload.upload;
  call.headers["content-type"] = "application/xml";
  call.body = R"(<CompleteMultipartUpload xmlns="http://s3.amazonaws.com/doc/2006-03-01/">)";
  for (size_t index = 0; index < tags.size(); ++index) {
    call.body += fmt::format(R"(<Part><PartNumber>{}</PartNumber><ETag>"{}"</ETag></Part>)",
                             index + 1, tags[index]);
  }
  call.body += "</CompleteMultipartUpload>";
  co_return co_await ask(call, "ETag");
}

Task<> S3Client::abort_upload(const Chore& upload) {
  Call call = call_for("DELETE", upload.key);
  call.query["uploadId"] = upload.upload;
  call.may_be_absent = true;
  WAYBILL_CO_TRY(co_await make(call));
  co_return {};
}

}  // namespace waybill::files
