#include "protocols/stomp/machine_names.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

namespace waybill::stomp {
namespace {

std::string normalised(Bytes name) {
  std::string text(name.ends_with('.') ? name.substr(0, name.size() - 1) : name);
  std::ranges::transform(text, text.begin(), [](uint8_t letter) { return std::tolower(letter); });
  return text;
}

bool is_address(const std::string& name) {
  const bool is_bracketed = name.starts_with('[') && name.ends_with(']');
  const std::string text = is_bracketed ? name.substr(1, name.size() - 2) : name;
  in6_addr address{};
  return inet_pton(text.contains(':') ? AF_INET6 : AF_INET, text.c_str(), &address) == 1;
}

std::set<std::string> interface_addresses() {
  std::set<std::string> addresses{"::1"};
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) {
    return addresses;
  }
  for (const ifaddrs* item = list; item != nullptr; item = item->ifa_next) {
    const int family = item->ifa_addr != nullptr ? item->ifa_addr->sa_family : AF_UNSPEC;
    const socklen_t size = family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    std::array<char, NI_MAXHOST> text{};
    if ((family == AF_INET || family == AF_INET6) &&
        getnameinfo(item->ifa_addr, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) ==
            0) {
      addresses.emplace(text.data());
    }
  }
  freeifaddrs(list);
  return addresses;
}

std::string first_label(const std::string& name) {
  return name.substr(0, name.find('.'));
}

}  // namespace

void MachineNames::add(Bytes name) {
  names_.insert(normalised(name));
}

void MachineNames::discover() {
  std::array<char, NI_MAXHOST> own{};
  if (gethostname(own.data(), own.size() - 1) == 0) {
    short_name_ = first_label(normalised(own.data()));
  }
  const std::set<std::string> addresses = interface_addresses();
  std::ifstream hosts("/etc/hosts");
  for (std::string line; std::getline(hosts, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    std::string address;
    if (words >> address && (address.starts_with("127.") || addresses.contains(address))) {
      for (std::string name; words >> name;) {
        add(name);
      }
    }
  }
}

bool MachineNames::contains(Bytes name) const {
  const std::string text = normalised(name);
  return names_.contains(text) || names_.contains("*") || is_address(text) ||
         (!short_name_.empty() && first_label(text) == short_name_);
}

}  // namespace waybill::stomp
