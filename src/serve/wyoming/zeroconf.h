#pragma once

#include <string>
#include <thread>

namespace hearth::serve {

/// Lets Home Assistant discover the Wyoming port, on each IPv4 network that `host` covers, until the thread is stopped.
std::jthread announce_wyoming(const std::string& host, int port);

}  // namespace hearth::serve
