// Qpid Proton's core library, which is loaded when the first client has logged in. Any thread.
#pragma once

#include <proton/condition.h>
#include <proton/connection.h>
#include <proton/connection_driver.h>
#include <proton/delivery.h>
#include <proton/link.h>
#include <proton/session.h>
#include <proton/transport.h>

#include "base/shared_library.hpp"

namespace waybill::amqp1 {

struct Proton : SharedLibrary {
  Proton() : SharedLibrary("libqpid-proton-core.so.10") {}

  // NOLINTNEXTLINE(bugprone-macro-parentheses,cppcoreguidelines-macro-usage)
#define WAYBILL_LOAD(name) decltype(&::pn_##name) name = find("pn_" #name)
  WAYBILL_LOAD(condition_get_description);
  WAYBILL_LOAD(condition_info);
  WAYBILL_LOAD(condition_set_description);
  WAYBILL_LOAD(condition_set_name);
  WAYBILL_LOAD(connection_close);
  WAYBILL_LOAD(connection_condition);
  WAYBILL_LOAD(connection_driver_destroy);
  WAYBILL_LOAD(connection_driver_init);
  WAYBILL_LOAD(connection_driver_next_event);
  WAYBILL_LOAD(connection_driver_read_buffer);
  WAYBILL_LOAD(connection_driver_read_closed);
  WAYBILL_LOAD(connection_driver_read_done);
  WAYBILL_LOAD(connection_driver_write_buffer);
  WAYBILL_LOAD(connection_driver_write_done);
  WAYBILL_LOAD(connection_offered_capabilities);
  WAYBILL_LOAD(connection_open);
  WAYBILL_LOAD(connection_properties);
  WAYBILL_LOAD(connection_set_container);
  WAYBILL_LOAD(data_clear);
  WAYBILL_LOAD(data_decode);
  WAYBILL_LOAD(delivery);
  WAYBILL_LOAD(delivery_link);
  WAYBILL_LOAD(delivery_local);
  WAYBILL_LOAD(delivery_settle);
  WAYBILL_LOAD(delivery_tag);
  WAYBILL_LOAD(delivery_update);
  WAYBILL_LOAD(disposition_condition);
  WAYBILL_LOAD(disposition_data);
  WAYBILL_LOAD(event_delivery);
  WAYBILL_LOAD(event_link);
  WAYBILL_LOAD(event_session);
  WAYBILL_LOAD(event_type);
  WAYBILL_LOAD(link_advance);
  WAYBILL_LOAD(link_close);
  WAYBILL_LOAD(link_condition);
  WAYBILL_LOAD(link_credit);
  WAYBILL_LOAD(link_detach);
  WAYBILL_LOAD(link_drained);
  WAYBILL_LOAD(link_flow);
  WAYBILL_LOAD(link_free);
  WAYBILL_LOAD(link_get_context);
  WAYBILL_LOAD(link_is_sender);
  WAYBILL_LOAD(link_open);
  WAYBILL_LOAD(link_remote_rcv_settle_mode);
  WAYBILL_LOAD(link_remote_snd_settle_mode);
  WAYBILL_LOAD(link_remote_source);
  WAYBILL_LOAD(link_remote_target);
  WAYBILL_LOAD(link_send);
  WAYBILL_LOAD(link_set_context);
  WAYBILL_LOAD(link_set_max_message_size);
  WAYBILL_LOAD(link_set_rcv_settle_mode);
  WAYBILL_LOAD(link_set_snd_settle_mode);
  WAYBILL_LOAD(link_source);
  WAYBILL_LOAD(link_target);
  WAYBILL_LOAD(session_close);
  WAYBILL_LOAD(session_free);
  WAYBILL_LOAD(session_open);
  WAYBILL_LOAD(terminus_capabilities);
  WAYBILL_LOAD(terminus_copy);
  WAYBILL_LOAD(terminus_filter);
  WAYBILL_LOAD(terminus_set_address);
  WAYBILL_LOAD(terminus_set_durability);
  WAYBILL_LOAD(terminus_set_expiry_policy);
  WAYBILL_LOAD(terminus_set_type);
  WAYBILL_LOAD(transport_condition);
  WAYBILL_LOAD(transport_get_remote_max_frame);
  WAYBILL_LOAD(transport_set_channel_max);
  WAYBILL_LOAD(transport_set_idle_timeout);
  WAYBILL_LOAD(transport_set_max_frame);
  WAYBILL_LOAD(transport_set_server);
#undef WAYBILL_LOAD
};

inline const Proton& pn() {
  static const Proton library;
  return library;
}

}  // namespace waybill::amqp1
