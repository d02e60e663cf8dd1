#include "bus/bus.hpp"

#include "base/random.hpp"
#include "bus/commands.hpp"
#include "bus/courier.hpp"
#include "bus/envelope_check.hpp"
#include "bus/error_log.hpp"
#include "bus/http_recipient.hpp"
#include "bus/placing.hpp"
#include "bus/refusals.hpp"
#include "bus/routing.hpp"
#include "bus/transformer.hpp"

namespace waybill::bus {
namespace {

constexpr Duration review_interval = 1s;
// The filter counts by the minute, so a storm that goes on is reported at least that often.
constexpr Duration storm_quiet = 5min;

}  // namespace

// A courier, and what it was set up from.
struct Bus::Post {
  Post(Bus& bus, engine::Queue& queue) : courier(bus, queue) {}

  Courier courier;
  std::optional<definitions::Endpoint> endpoint;
  json::object connector;
  std::optional<std::shared_ptr<const definitions::Route>> route;
  engine::Queue::Terms terms;
  bool is_wanted = false;
};

Bus::Bus(const storage::Environment& environment, net::Loop& loop, Desk& desk, Settings settings)
    : desk_(desk),
      loop_(loop),
      workers_(environment.workers),
      settings_(std::move(settings)),
      http_envelope_(settings_, engine().context().settings.envelope_prefix),
      alerts_(environment, engine()),
      review_timer_(environment.clock, [this] { review(); }) {
  engine().context().bus = this;
}

Bus::~Bus() {
  posts_.clear();
  engine().context().bus = nullptr;
}

Result<> Bus::restore() {
  return alerts_.restore();
}

void Bus::start() {
  directory_version_ = 0;  // the users of this run are all there only now
  end_turn();
  review();
}

bool Bus::end_turn() {
  current_directory();
  if (std::exchange(couriers_version_, directory_version_) == directory_version_) {
    return false;
  }
  post_couriers();
  return true;
}

const std::shared_ptr<const Directory>& Bus::current_directory() {
  const uint64_t version = engine().shelf().version();
  if (std::exchange(directory_version_, version) != version) {
    directory_ = std::make_shared<Directory>(engine(), settings_, directory_.get());
    name_users();
  }
  return directory_;
}

void Bus::name_users() {
  TextMap<Bytes> addresses;
  for (const System& system : directory_->systems()) {
    addresses[system.user] = system.address;
  }
  for (const auto& [name, user] : engine().users().all()) {
    const auto found = addresses.find(name);
    engine().users().set_system(*user, found != addresses.end() ? found->second : "");
  }
}

const System* Bus::system_of(const engine::User& user) {
  const Directory& current = directory();
  return current.find_system(user.system);
}

Bus::Post& Bus::post_at(engine::Queue& queue, const engine::Queue::Terms& terms) {
  std::unique_ptr<Post>& post = posts_[queue.name()];
  if (post && post->courier.queue() != &queue) {
    post->courier.end_outage();
    post.reset();
  }
  if (!post) {
    post = std::make_unique<Post>(*this, queue);
  } else if (post->terms != terms) {
    post->courier.nudge();
  }
  post->terms = terms;
  post->is_wanted = true;
  return *post;
}

void Bus::post_couriers() {
  for (const System& system : directory_->systems()) {
    const engine::Queue::Terms terms{system.retry, system.is_paused};
    system.queue->serve(terms);
    if (!system.is_called() || (!system.endpoint && connectors == nullptr)) {
      continue;
    }
    Post& post = post_at(*system.queue, terms);
    if (post.endpoint == system.endpoint && post.connector == system.recipient) {
      continue;
    }
    post.endpoint = system.endpoint;
    post.connector = system.recipient;
    if (system.endpoint) {
      post.courier.serve(make_http_recipient(loop_, http_envelope_, *system.endpoint),
                         system.endpoint->pace);
    } else {
      auto [recipient, pace] = connectors->make_recipient(system);
      post.courier.serve(std::move(recipient), pace);
    }
  }
  for (engine::Queue* queue : directory_->route_queues()) {
    const Leg* leg = directory_->find_leg(queue->name());
    const auto route = leg != nullptr ? leg->route->defined : nullptr;
    const engine::Queue::Terms terms{route ? route->retry : ""};
    queue->serve(terms);
    if (Post& post = post_at(*queue, terms); post.route != std::optional(route)) {
      post.route = route;
      post.courier.serve(make_transformer(*this, *queue), pace_of(leg));
    }
  }
  const engine::VirtualHost* host = engine().find_host(engine::bus_host);
  if (engine::Queue* queue = host != nullptr ? host->find_queue(refusals_queue) : nullptr;
      queue != nullptr && queue->serves_bus()) {
    if (Post& post = post_at(*queue, {}); !post.route) {
      post.route = nullptr;
      post.courier.serve(make_readmitter(*this, *queue), pace_of(nullptr));
    }
  }
  std::erase_if(posts_, [&](const auto& item) {
    const bool is_over = !std::exchange(item.second->is_wanted, false);
    if (is_over) {
      item.second->courier.end_outage();
    }
    return is_over;
  });
  review_timer_.start_within(review_interval);
}

engine::Queue& Bus::open_own_queue(Bytes name) {
  engine::VirtualHost& host = *engine().find_host(engine::bus_host);
  if (host.find_queue(name) == nullptr) {
    host.open_bus_queue(name);
    couriers_version_ = 0;
  }
  return *host.find_queue(name);
}

void Bus::review() {
  engine::VirtualHost* host = engine().find_host(engine::bus_host);
  bool has_more = false;
  for (const std::string& name : alerts_.subjects_of(alert::parked)) {
    const engine::Queue* queue = host != nullptr ? host->find_queue(name) : nullptr;
    if (queue == nullptr || !queue->serves_bus()) {  // the sentry sees to those
      continue;
    }
    if (queue->count(Part::parked) == 0) {
      alerts_.resolve(alert::parked, name);
    }
    has_more = true;
  }
  for (const auto& [name, post] : posts_) {
    const engine::Queue* queue = post->courier.queue();
    // A route's queue outlasts its steps until its last message has left.
    const bool is_left_over = post->route && directory().find_leg(name) == nullptr;
    if (queue == nullptr) {  // a consumer of the system's own has had it to itself
      couriers_version_ = 0;
    } else if (is_left_over && queue->count_all() == 0) {
      host->close_bus_queue(name, own_address);
      directory_version_ = couriers_version_ = 0;
    }
    has_more |= is_left_over;
  }
  if (has_more) {
    review_timer_.start(review_interval);
  }
}

Result<> Bus::restart_connectors(Bytes address) {
  Post* post = find_in(posts_, address);
  const bool has_sources = connectors != nullptr && connectors->restart_sources(address);
  if (post == nullptr && !has_sources) {
    return fail(Errc::precondition_failed, "'{}' has no connector and no endpoint", address);
  }
  if (post != nullptr) {  // so that it differs from its definition
    post->endpoint.reset();
    post->connector.clear();
    couriers_version_ = 0;
  }
  return {};
}

std::optional<Progress> Bus::progress_of(Bytes queue) const {
  const Post* post = find_in(posts_, queue);
  return post != nullptr ? std::optional(post->courier.progress()) : std::nullopt;
}

Result<Bus::Sender> Bus::take_in(const engine::User& user, engine::Publication& publication,
                                 engine::Targets& targets) {
  const System* source = system_of(user);
  if (source == nullptr) {
    return not_a_system(user);
  }
  const auto gave_id = complete_envelope(publication, *source, settings_,
                                         publication.is_relayed
                                             ? envelope::prefix
                                             : Bytes(engine().context().settings.envelope_prefix));
  WAYBILL_TRY(gave_id);
  Sender sender{source->address, source->deduplicate, *gave_id};
  if (publication.is_first_hop) {
    sender.deduplicate = std::max(sender.deduplicate, engine::Deduplicate::by_id);
  }
  const Bytes type = publication.message().routing_key;
  if (type == engine::command_result_type) {
    return fail(ErrorCode::forbidden, "only an adapter sends the data type '{}'", type);
  }
  const bool is_command = type == engine::command_type;
  if (is_command) {
    WAYBILL_TRY(complete_command(engine().context(), publication, *source));
  }
  if (edge != nullptr) {
    const auto queue = edge->way_out(*source);
    WAYBILL_TRY(queue);
    targets.push_back(*queue);
    return sender;
  }
  if (is_command) {
    WAYBILL_TRY(route_command(*directory_, publication, *source, targets));
    return sender;
  }
  const Routing routing(*source, publication.properties().headers());
  const auto shares = routing.share_out(directory_->routes(), publication.message().body.size());
  WAYBILL_TRY(shares);
  routing.find_queues(directory_->routes(), *shares, publication, targets);
  for (const Share& share : *shares) {
    sender.deduplicate = std::max(sender.deduplicate, share.leg->route->defined->deduplicate);
  }
  return sender;
}

void Bus::command_stored(Bytes user, const engine::Publication& command) {
  if (audit) {
    audit(user, command.properties().headers().text(envelope::source), describe_command(command));
  }
}

engine::Login own_login() {
  return {std::make_shared<engine::User>(
      engine::User{.name = std::string(own_address), .unrestricted = true, .is_bus = true})};
}

std::unexpected<Error> not_a_system(const engine::User& user) {
  return fail(ErrorCode::not_a_system, "no system names the user '{}'", user.name);
}

void Bus::notify(const Systems& recipients, const Notice& notice) {
  engine::Context& context = engine().context();
  const Time now = context.clock.now();
  TableWriter headers(notice.headers.view());
  headers.text(envelope::data_type, notice.data_type)
      .text(envelope::data_action, notice.data_action)
      .text(envelope::source, notice.source)
      .text(envelope::priority, std::to_string(envelope::default_priority))
      .text(envelope::timestamp, settings_.time_zone.format(now));
  if (!headers.view().find(envelope::message_id)) {
    headers.text(envelope::message_id, random_uuid());
  }
  Properties properties;
  properties.set(Property::headers, headers.bytes());
  properties.set(Property::content_type, notice.content_type);
  properties.set(Property::delivery_mode, "\2");
  properties.set(Property::priority,
                 {reinterpret_cast<const char*>(&envelope::default_priority), 1});
  const std::string encoded = properties.encode();
  engine::Targets targets;
  std::ranges::transform(recipients, std::back_inserter(targets), &System::queue);
  if (!targets.empty()) {
    place_past_limits(context,
                      {engine::bus_exchange, notice.data_type, encoded, notice.body,
                       notice.annotations.view(), now},
                      targets,
                      {.kind = EventKind::arrived, .user = own_address, .source = notice.source});
  }
}

engine::Failure Bus::judge(engine::Failure failure, std::optional<bool> can_retry_help) {
  const definitions::CatalogueEntry* entry = directory().find_code(failure.code);
  failure.group =
      entry != nullptr ? fmt::format("{} {}", failure.code, entry->english) : failure.code;
  failure.is_final = !can_retry_help.value_or(entry == nullptr || entry->can_retry_help);
  return failure;
}

void Bus::tell_source(const engine::Queue& queue, const Message& message,
                      const engine::Failure& failure, bool goes_on) {
  if (edge != nullptr) {
    edge->hand_back(queue, message, failure, goes_on);
    return;
  }
  const engine::Publication failed(message);
  const Table about = failed.properties().headers();
  const System* source = directory().find_system(about.text(envelope::source));
  if (source == nullptr || about.text(envelope::data_type) == error_type) {
    return;
  }
  const definitions::CatalogueEntry* entry = directory_->find_code(failure.code);
  const std::string now = source->zone.format(engine().context().clock.now());
  std::vector<LogEntry> entries;
  std::string text = failure.words;
  if (entry != nullptr) {
    entries = {{failure.code, now, own_address, entry->english, "en"},
               {failure.code, now, own_address, entry->russian, "ru"}};
    text = entry->english + (text.empty() ? "" : ": ") + text;
  }
  if (entry == nullptr || !failure.words.empty()) {
    entries.push_back({failure.code, now, queue.name(), failure.words});
  }
  const std::string body = to_xml(entries);
  Notice notice{error_type, goes_on ? "delayed" : "failed", {}, xml_content_type, body};
  const bool can_resend_help =
      !goes_on && (entry == nullptr || entry->can_retry_help) &&
      (!failure.is_final || failure.code == name_of(ErrorCode::unreachable));
  const Bytes whole = about.text(envelope::part_of);
  notice.headers
      .text(envelope::correlation_id, whole.empty() ? about.text(envelope::message_id) : whole)
      .text(envelope::error_code, failure.code)
      .text(envelope::error_message, to_error_message(text))
      .text(envelope::error_retry, can_resend_help ? "true" : "false")
      .text(envelope::error_recipient, queue.name());
  if (!whole.empty()) {
    notice.headers.text(envelope::part, about.text(envelope::part));
  }
  // So that the source's adapter lets it be sent again.
  if (const Bytes keys = message.annotations.text(annotation::filter_keys); !keys.empty()) {
    notice.annotations.text(annotation::withdrawn, keys);
  }
  notify({source}, notice);
}

void Bus::failed(engine::Queue& queue, const Message& message, const engine::Failure& failure) {
  tell_source(queue, message, failure, false);
  if (queue.count(Part::parked) > 0) {
    alerts_.raise(alert::parked, queue.name(), [&] {
      return fmt::format("'{}' has parked messages: {} {}", queue.name(), failure.code,
                         failure.words);
    });
    review_timer_.start_within(review_interval);
  }
}

void Bus::storm(Bytes sender, bool is_refused) {
  const auto describe = [&] {
    return fmt::format("'{}' keeps sending {}", sender,
                       is_refused ? "identical messages with no id; they are refused"
                                  : "copies of a message; they are filtered out");
  };
  alerts_.raise(is_refused ? alert::identical_storm : alert::duplicate_storm, sender, describe,
                storm_quiet);
}

}  // namespace waybill::bus
