#include "files/service.hpp"

#include "files/calls.hpp"
#include "files/expiry.hpp"

namespace waybill::files {
namespace {

Task<json::value> show_file(Store& store, Name name, std::string origin) {
  WAYBILL_CO_TRY(check_key(name.key));
  const auto file = co_await store.find(name);
  WAYBILL_CO_TRY(file);
  co_return json::value(describe(*file, store.bucket().name, origin));
}

Task<json::value> send_file(Store& store, Name name, bus::HttpCallRef http) {
  WAYBILL_CO_TRY(check_key(name.key));
  WAYBILL_CO_TRY(co_await store.send(name, *http));
  co_return json::value();
}

Task<json::value> store_file(Store& store, Name name, bus::HttpCallRef http, std::string writer) {
  WAYBILL_CO_TRY(check_key(name.key));
  const auto file = co_await write_file(store, http, name, writer);
  WAYBILL_CO_TRY(file);
  co_return json::value(describe(*file, store.bucket().name, store.origin_for(http->request())));
}

Task<json::value> remove_file(Store& store, Name name) {
  WAYBILL_CO_TRY(check_key(name.key));
  WAYBILL_CO_TRY(co_await store.remove(name));
  co_return json::value();
}

Task<> reply_with(Task<json::value> task, Service::Reply reply) {
  auto result = co_await task;
  reply(result ? std::move(result) : std::unexpected(fit_for_caller(result.error())));
  co_return {};
}

}  // namespace

struct Service::Parts {
  Parts(bus::Bus& bus, const std::filesystem::path& data_folder, Settings settings)
      : depot(bus, data_folder, std::move(settings)) {}

  // It also notices a new bucket that nobody has called on, which may have an S3 store to poll.
  void tick() {
    expiry.review();
    timer.start(1s);
  }

  void ask(Bytes bucket, Reply reply, const std::function<Task<json::value>(Store&)>& begin) {
    if (const auto store = depot.store_of(bucket)) {
      depot.tasks().start(reply_with(begin(**store), std::move(reply)),
                          [kept = *store](const Result<>& /*result*/) {});
    } else {
      reply(std::unexpected(store.error()));
    }
  }

  Depot depot;
  Expiry expiry{depot};
  Timer timer{depot.clock(), [this] { tick(); }};
};

Service::Service(bus::Bus& bus, const std::filesystem::path& data_folder, Settings settings)
    : parts_(std::make_unique<Parts>(bus, data_folder, std::move(settings))) {}

Service::~Service() = default;

void Service::start(std::string own_origin) {
  parts_->depot.start(std::move(own_origin));
  parts_->tick();
}

Expiry& Service::expiry() {
  return parts_->expiry;
}

Depot& Service::depot() {
  return parts_->depot;
}

bool Service::is_for_files(const net::HttpRequest& request) {
  const auto& path = request.path;
  return path.size() >= 2 && path[0] == "bus" &&
         (path[1] == files_path || path[1] == links_path || path[1] == events_path);
}

void Service::handle(const bus::HttpCallRef& http) {
  Depot& depot = parts_->depot;
  if (http->request().path[1] == events_path) {
    serve_events(depot, http);
  } else {
    bus::admit(depot.bus(), http, [&depot, http](const engine::Login& login) {
      serve_call(depot, http, *login.user);
    });
  }
}

void Service::list(const net::HttpRequest& request, Bytes bucket, Reply reply) {
  parts_->ask(bucket, std::move(reply), [&](Store& store) { return list_files(store, request); });
}

void Service::show(const net::HttpRequest& request, Bytes bucket, Bytes key, Reply reply) {
  parts_->ask(bucket, std::move(reply), [&](Store& store) {
    return show_file(store, {.key = std::string(key)}, parts_->depot.origin_for(request));
  });
}

void Service::send(const bus::HttpCallRef& http, Bytes bucket, Bytes key, Reply reply) {
  parts_->ask(bucket, std::move(reply),
              [&](Store& store) { return send_file(store, {.key = std::string(key)}, http); });
}

void Service::store(const bus::HttpCallRef& http, Bytes bucket, Bytes key, Bytes writer,
                    Reply reply) {
  parts_->ask(bucket, std::move(reply), [&](Store& store) {
    return store_file(store, {.key = std::string(key)}, http, std::string(writer));
  });
}

void Service::remove(Bytes bucket, Bytes key, Reply reply) {
  parts_->ask(bucket, std::move(reply),
              [&](Store& store) { return remove_file(store, {.key = std::string(key)}); });
}

}  // namespace waybill::files
