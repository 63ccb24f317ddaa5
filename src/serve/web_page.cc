#include "base/embed.h"
#include "serve/routes.h"

HEARTH_EMBED(hearth_index_html, HEARTH_WEB_FOLDER "/index.html");
HEARTH_EMBED(hearth_style_css, HEARTH_WEB_FOLDER "/style.css");
HEARTH_EMBED(hearth_icon_svg, HEARTH_WEB_FOLDER "/icon.svg");
HEARTH_EMBED(hearth_main_js, HEARTH_WEB_FOLDER "/main.js");
HEARTH_EMBED(hearth_api_js, HEARTH_WEB_FOLDER "/api.js");
HEARTH_EMBED(hearth_chat_js, HEARTH_WEB_FOLDER "/chat.js");
HEARTH_EMBED(hearth_pictures_js, HEARTH_WEB_FOLDER "/pictures.js");
HEARTH_EMBED(hearth_tabs_js, HEARTH_WEB_FOLDER "/tabs.js");
HEARTH_EMBED(hearth_dom_js, HEARTH_WEB_FOLDER "/dom.js");
HEARTH_EMBED(hearth_models_js, HEARTH_WEB_FOLDER "/models.js");
HEARTH_EMBED(hearth_transcript_js, HEARTH_WEB_FOLDER "/transcript.js");
HEARTH_EMBED(hearth_saved_js, HEARTH_WEB_FOLDER "/saved.js");
HEARTH_EMBED(hearth_corrections_js, HEARTH_WEB_FOLDER "/corrections.js");
HEARTH_EMBED(hearth_microphone_js, HEARTH_WEB_FOLDER "/microphone.js");
HEARTH_EMBED(hearth_capture_js, HEARTH_WEB_FOLDER "/capture.js");

namespace hearth::serve {

void add_web_page_routes(Router& router) {
  const auto add = [&](const char* path, const char* type, std::string_view content) {
    const auto respond = [type, content](HttpRequest&) {
      constexpr const char* kPolicy =
          "default-src 'self'; img-src 'self' data:; media-src blob:; frame-ancestors 'none'; base-uri 'none'";
      return HttpResponse{
          200, type, std::string(content), {{"Content-Security-Policy", kPolicy}, {"Cache-Control", "no-cache"}}};
    };
    // The page asks for the key itself.
    router.add({.method = "GET", .path = path, .respond = respond, .needs_key = false});
  };
  constexpr const char* kScript = "text/javascript; charset=utf-8";
  add("/", "text/html; charset=utf-8", hearth_index_html());
  add("/web/style.css", "text/css; charset=utf-8", hearth_style_css());
  add("/web/icon.svg", "image/svg+xml", hearth_icon_svg());
  add("/web/main.js", kScript, hearth_main_js());
  add("/web/api.js", kScript, hearth_api_js());
  add("/web/chat.js", kScript, hearth_chat_js());
  add("/web/pictures.js", kScript, hearth_pictures_js());
  add("/web/tabs.js", kScript, hearth_tabs_js());
  add("/web/dom.js", kScript, hearth_dom_js());
  add("/web/models.js", kScript, hearth_models_js());
  add("/web/transcript.js", kScript, hearth_transcript_js());
  add("/web/saved.js", kScript, hearth_saved_js());
  add("/web/corrections.js", kScript, hearth_corrections_js());
  add("/web/microphone.js", kScript, hearth_microphone_js());
  add("/web/capture.js", kScript, hearth_capture_js());
}

}  // namespace hearth::serve
