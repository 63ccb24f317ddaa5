#include "serve/server.h"

#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <future>

#include "serve/log.h"
#include "serve/net/http_connection.h"
#include "serve/net/tcp_server.h"
#include "serve/routes.h"
#include "serve/wyoming/session.h"
#include "serve/wyoming/zeroconf.h"
#include "speech/languages.h"

namespace hearth::serve {
namespace {

using namespace std::chrono_literals;

/// Keeps SIGTERM and SIGINT, in this thread and all that it starts, until they are asked for.
class StopSignals {
 public:
  StopSignals() {
    ::sigemptyset(&signals_);
    ::sigaddset(&signals_, SIGTERM);
    ::sigaddset(&signals_, SIGINT);
    ::pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  bool arrives_within(std::chrono::nanoseconds time) const {
    const timespec wait{time / 1s, (time % 1s).count()};
    return ::sigtimedwait(&signals_, nullptr, &wait) > 0;
  }

 private:
  sigset_t signals_{};
};

void prepare_process() {
  // The reader of the log may go away.
  std::signal(SIGPIPE, SIG_IGN);
  // Left alone, glibc gives threads heaps of their own and moves ever larger blocks into them, where freed memory
  // stays.
  ::mallopt(M_ARENA_MAX, 2);
  ::mallopt(M_MMAP_THRESHOLD, 256 << 10);
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

Router all_routes(Core& core, bool on_loopback) {
  Router router(Access(core.settings, on_loopback));
  for (const auto add :
       {add_openai_audio_routes, add_openai_text_routes, add_openai_chat_routes, add_openai_response_routes,
        add_embedding_routes, add_ollama_reply_routes, add_ollama_model_routes, add_realtime_routes,
        add_lemonade_model_routes, add_lemonade_status_routes, add_whisper_server_routes, add_monitoring_routes}) {
    add(router, core);
  }
  add_correction_routes(router);
  add_web_page_routes(router);
  return router;
}

/// The ports, and all that their connections use.
class Server {
 public:
  explicit Server(const Settings& settings) : core_{settings} {
    const Refusal busy({429, "too_many_connections"}, "the server has as many connections as its --max-connections");
    RequestRecord unlogged;
    http_.emplace(port_options(settings.host, settings.port, closing_reply(refusal_reply(busy, unlogged))));
    if (settings.wyoming) {
      const std::string& host = settings.wyoming_host.empty() ? settings.host : settings.wyoming_host;
      wyoming_.emplace(port_options(host, settings.wyoming_port, wyoming_error_bytes(busy)));
    }
    core_.http_port = http_->port();
    router_ = all_routes(core_, http_->is_loopback());
    core_.commands.follow();
    start_http();
    if (wyoming_) start_wyoming();
  }

  void load_startup_models(const HasLeft& stopping) {
    for (const Model& model : core_.catalog.startup_models()) core_.models.acquire(model, stopping);
    core_.ready = true;
    log("ready");
  }

  void drain(const StopSignals& signals) {
    zeroconf_ = {};
    http_->drain();
    if (wyoming_) wyoming_->drain();
    log("stopping");
    const int open = await_connections(core_.settings.drain_timeout, signals);
    if (open == 0) return;
    log("cutting off {} connections", open);
    is_cutting_off_requests = true;
    http_->cut_off();
    if (wyoming_) wyoming_->cut_off();
    // Each client is told why.
    await_connections(5s, signals);
  }

 private:
  /// Waits for them to close, unless a signal comes first. Returns how many are left.
  int await_connections(std::chrono::seconds patience, const StopSignals& signals) const {
    const auto deadline = Clock::now() + patience;
    while (const int open = http_->connections() + (wyoming_ ? wyoming_->connections() : 0)) {
      if (signals.arrives_within(10ms) || Clock::now() >= deadline) return open;
    }
    return 0;
  }

  TcpServer::Options port_options(const std::string& host, int port, std::string busy_reply) const {
    return {host, port, core_.settings.max_connections, core_.settings.idle_timeout, std::move(busy_reply)};
  }

  void start_http() {
    const auto respond = [this](HttpRequest& request) { return router_->respond(request); };
    http_->start([this, respond](Connection& connection) { serve_http(connection, respond, core_.telemetry); });
    log("listening on http://{}", http_->host_and_port());
    if (!http_->is_loopback() && core_.settings.api_key.empty()) {
      log("warning: there is no --api-key, so anyone who reaches this port can use it and manage its models");
    }
  }

  void start_wyoming() {
    wyoming_->start([this](Connection& connection) { serve_wyoming(connection, core_); });
    log("listening on tcp://{} for Wyoming", wyoming_->host_and_port());
    if (wyoming_->is_loopback()) return;
    if (!core_.settings.api_key.empty()) log("warning: Wyoming has no keys, so its port is open to all who reach it");
    if (core_.settings.zeroconf) zeroconf_ = announce_wyoming(wyoming_->host(), wyoming_->port());
  }

  Core core_;
  std::optional<Router> router_;
  std::optional<TcpServer> http_;
  std::optional<TcpServer> wyoming_;
  std::jthread zeroconf_;
};

}  // namespace

void run_server(const Settings& settings) {
  speech::check_language(settings.language);
  prepare_process();
  const StopSignals signals;
  Server server(settings);

  std::atomic<bool> stopping = false;
  auto loading = std::async(std::launch::async, [&] { server.load_startup_models([&] { return stopping.load(); }); });
  while (!signals.arrives_within(loading.valid() ? 20ms : 1h)) {
    // This throws what the load did.
    if (loading.valid() && loading.wait_for(0s) == std::future_status::ready) loading.get();
  }
  stopping = true;
  server.drain(signals);
}

}  // namespace hearth::serve
