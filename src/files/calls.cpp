#include "files/calls.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "files/sha256.hpp"

namespace waybill::files {
namespace {

constexpr size_t usual_page = 100;
constexpr size_t largest_page = 1000;
constexpr size_t largest_event = mib;

std::optional<Bytes> query_of(const net::HttpRequest& request, Bytes name) {
  const auto found = request.query.find(name);
  return found != request.query.end() ? std::optional<Bytes>(found->second) : std::nullopt;
}

Result<Name> name_in(const net::HttpRequest& request) {
  std::string text;
  for (size_t index = 3; index < request.path.size(); ++index) {
    text += (index > 3 ? "/" : "") + request.path[index];
  }
  if (request.path[1] == links_path) {
    return check_id(text) ? Result<Name>(Name{text}) : no_such_file({"?"});
  }
  WAYBILL_TRY(check_key(text));
  return Name{.key = text};
}

// With a misspelt `rename-to`, a call would replace the file with nothing.
Result<> check_query_of_change(const net::HttpRequest& request, bool is_by_link) {
  for (const auto& [name, value] : request.query) {
    if (request.method == "DELETE" || (name != "rename-to" && (name != "id" || is_by_link))) {
      return fail(ErrorCode::malformed_request, "this call takes no '{}'",
                  cut_between_characters(name, 64));
    }
  }
  return {};
}

void answer(net::HttpCall& http, const json::value& value) {
  http.respond({.body = serialize_json(value), .headers = {{"Cache-Control", "no-store"}}});
}

void answer_with(Store& store, net::HttpCall& http, const File& file) {
  answer(http, describe(file, store.bucket().name, store.origin_for(http.request())));
}

Task<> read(Store& store, net::HttpCall& http, const Name& name) {
  const net::HttpRequest& request = http.request();
  if (!request.query.contains("details") && !request.query.contains("url")) {
    co_return co_await store.send(name, http);
  }
  const auto file = co_await store.find(name);
  WAYBILL_CO_TRY(file);
  if (request.query.contains("details")) {
    answer_with(store, http, *file);
  } else {
    const std::string link = link_to(store.origin_for(request), store.bucket().name, file->id);
    answer(http, json::object{{"url", store.signed_address(*file).value_or(link)}});
  }
  co_return {};
}

Task<> serve(std::shared_ptr<Store> store, bus::HttpCallRef http, std::string caller) {
  const net::HttpRequest& request = http->request();
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (reads && request.path.size() == 3 && request.path[1] == files_path) {
    const auto listed = co_await list_files(*store, request);
    WAYBILL_CO_TRY(listed);
    answer(*http, *listed);
    co_return {};
  }
  const auto name = name_in(request);
  WAYBILL_CO_TRY(name);
  if (reads) {
    co_return co_await read(*store, *http, *name);
  }
  WAYBILL_CO_TRY(check_query_of_change(request, !name->id.empty()));
  if (request.method == "DELETE") {
    WAYBILL_CO_TRY(co_await store->remove(*name));
    answer(*http, json::object());
  } else if (request.method == "POST" || request.method == "PUT") {
    const auto file = co_await write_file(*store, http, *name, caller);
    WAYBILL_CO_TRY(file);
    answer_with(*store, *http, *file);
  } else {
    co_return fail(ErrorCode::malformed_request, "a file takes GET, HEAD, POST, PUT and DELETE");
  }
  co_return {};
}

// The names of the objects in that bucket of S3.
std::vector<std::string> objects_in(const json::value& event, Bytes bucket) {
  std::vector<std::string> objects;
  json::error_code absent;
  const json::value* records = event.find_pointer("/Records", absent);
  if (records == nullptr || !records->is_array()) {
    return objects;
  }
  for (const json::value& record : records->get_array()) {
    const json::value* place = record.find_pointer("/s3/bucket/name", absent);
    const json::value* key = record.find_pointer("/s3/object/key", absent);
    if (place != nullptr && *place == json::value(bucket) && key != nullptr && key->is_string()) {
      objects.push_back(percent_decoded(key->get_string(), true));
    }
  }
  return objects;
}

Task<> take_event(std::vector<std::shared_ptr<Store>> stores, bus::HttpCallRef http) {
  const std::string& body = http->request().body;
  // MinIO tries the address out with an empty one.
  const auto event = parse_json(body.empty() ? "{}" : body);
  if (!event) {
    co_return fail(ErrorCode::malformed_request, "{}", event.error().text);
  }
  for (const std::shared_ptr<Store>& store : stores) {
    const std::vector<std::string> objects = objects_in(*event, store->bucket().s3->bucket);
    WAYBILL_CO_TRY(co_await store->suspect(objects));
  }
  answer(*http, json::object());
  co_return {};
}

Tasks::Ending refuser(Depot& depot, const bus::HttpCallRef& http, const std::string& system) {
  return [&depot, http, system](const Result<>& result) {
    if (!result) {
      bus::refuse(depot.bus(), *http, fit_for_caller(result.error()), system);
    }
  };
}

}  // namespace

Result<> check_rights(bus::Bus& bus, const engine::User& user, const definitions::Bucket& bucket,
                      bool writes) {
  const bus::System* system = bus.system_of(user);
  if (user.has_role(engine::Role::administrator) ||
      (system != nullptr &&
       (system->is_among(bucket.writers) || (!writes && system->is_among(bucket.readers))))) {
    return {};
  }
  if (system == nullptr) {
    return fail(ErrorCode::not_a_system, "no system has the user '{}'", user.name);
  }
  return fail(ErrorCode::forbidden, "'{}' is not among the {} of bucket '{}'", system->address,
              writes ? "writers" : "readers", bucket.name);
}

Error fit_for_caller(const Error& error) {
  if (error.catalogued == ErrorCode::file_store_failed) {
    log_warning("{}", error.text);
  }
  if (error.catalogued != ErrorCode::none) {
    return error;
  }
  log_error("{}", error.text);
  return error.code == Errc::no_space
             ? fail(ErrorCode::disk_full, "the disk is full").error()
             : fail(ErrorCode::file_store_failed, "the disk has failed; the bus's log says how")
                   .error();
}

Task<File> write_file(Store& store, const bus::HttpCallRef& http, const Name& name, Bytes writer) {
  const net::HttpRequest& request = http->request();
  if (const auto wanted = query_of(request, "rename-to")) {
    const std::string key(*wanted);
    WAYBILL_CO_TRY(check_key(key));
    co_return co_await store.rename(name, key);
  }
  const auto brought = query_of(request, "id");
  if (brought) {
    WAYBILL_CO_TRY(check_id(*brought));
  }
  const File file{.id = std::string(brought.value_or(name.id)),
                  .key = name.key,
                  .type = content_type_from(request.header("Content-Type")),
                  .writer = std::string(writer),
                  .origin = store.origin_for(request)};
  Inflow body(store.depot(), http, store.bucket().max_size);
  co_return co_await store.put(file, body);
}

Task<json::value> list_files(Store& store, const net::HttpRequest& request) {
  const auto asked = query_of(request, "limit");
  const size_t limit = asked ? parse_number<size_t>(*asked).value_or(0) : usual_page;
  if (limit == 0 || limit > largest_page) {
    co_return fail(ErrorCode::malformed_request, "'limit' must be from 1 to {}", largest_page);
  }
  const std::string prefix(query_of(request, "prefix").value_or(""));
  const std::string after(query_of(request, "after").value_or(""));
  const std::string origin = store.origin_for(request);
  const auto page = co_await store.list(prefix, after, limit);
  WAYBILL_CO_TRY(page);
  json::array files;
  for (const File& file : page->files) {
    files.push_back(describe(file, store.bucket().name, origin));
  }
  json::object listed;
  listed["files"] = std::move(files);
  listed["next"] = page->has_more ? json::value(page->files.back().key) : json::value();
  co_return json::value(std::move(listed));
}

void serve_call(Depot& depot, const bus::HttpCallRef& http, const engine::User& user) {
  const net::HttpRequest& request = http->request();
  const bus::System* system = depot.bus().system_of(user);
  const std::string address = system != nullptr ? system->address : "";
  const Tasks::Ending ending = refuser(depot, http, address);
  const auto store = depot.store_of(request.path.size() > 2 ? Bytes(request.path[2]) : "");
  const bool writes = request.method != "GET" && request.method != "HEAD";
  const Result<> allowed = store ? check_rights(depot.bus(), user, (*store)->bucket(), writes)
                                 : std::unexpected(store.error());
  if (allowed) {
    depot.tasks().start(serve(*store, http, address.empty() ? user.name : address), ending);
  } else {
    ending(allowed);
  }
}

void serve_call(const std::shared_ptr<Store>& store, const bus::HttpCallRef& http,
                const std::string& system) {
  store->depot().tasks().start(serve(store, http, system), refuser(store->depot(), http, system));
}

void serve_events(Depot& depot, const bus::HttpCallRef& http) {
  // By their digests, so that the time tells nothing of a token.
  const std::string shown = Sha256::of(http->request().header("Authorization").value_or(""));
  std::vector<std::shared_ptr<Store>> stores;
  for (const auto& [name, store] : depot.stores()) {
    const auto& place = store->bucket().s3;
    if (place && !place->events_token.empty() &&
        Sha256::of("Bearer " + place->events_token) == shown) {
      stores.push_back(store);
    }
  }
  const Tasks::Ending ending = refuser(depot, http, "");
  if (stores.empty()) {
    ending(fail(ErrorCode::wrong_login, "no bucket has this events-token"));
    return;
  }
  http->read_body(largest_event, [&depot, stores, http, ending] {
    depot.tasks().start(take_event(stores, http), ending);
  });
}

}  // namespace waybill::files
