#pragma once

#include "serve/core.h"
#include "serve/net/router.h"

namespace hearth::serve {

void add_openai_audio_routes(Router& router, Core& core);
void add_openai_text_routes(Router& router, Core& core);
void add_openai_chat_routes(Router& router, Core& core);
void add_openai_response_routes(Router& router, Core& core);
void add_ollama_reply_routes(Router& router, Core& core);
void add_ollama_model_routes(Router& router, Core& core);
void add_embedding_routes(Router& router, Core& core);
void add_realtime_routes(Router& router, Core& core);
void add_lemonade_model_routes(Router& router, Core& core);
void add_lemonade_status_routes(Router& router, Core& core);
void add_whisper_server_routes(Router& router, Core& core);
/// For supervisors: /health, /live and /metrics.
void add_monitoring_routes(Router& router, Core& core);
void add_correction_routes(Router& router);
void add_web_page_routes(Router& router);

}  // namespace hearth::serve
