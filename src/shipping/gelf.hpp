// Graylog's Extended Log Format, version 1.1. Any thread.
#pragma once

#include <vector>

#include "base/error.hpp"
#include "shipping/spool.hpp"

namespace waybill::shipping {

// Of a line of the log or the trace log. It has no zero byte, which ends a message over TCP.
Result<std::string> to_gelf(Source source, Bytes line);

// It fits an Ethernet frame, even in a tunnel.
inline constexpr size_t gelf_datagram_size = 1420;
inline constexpr size_t gelf_chunk_head_size = 12;
inline constexpr size_t largest_gelf_over_udp = 128 * (gelf_datagram_size - gelf_chunk_head_size);

// The message itself if it fits one, and otherwise its chunks under that id.
std::vector<std::string> to_datagrams(Bytes message, uint64_t id);

}  // namespace waybill::shipping
