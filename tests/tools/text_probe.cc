// Lets the Python tests compare the text engine's insides with the references. It is not part of the product.
//
//   hearth_text_probe logits MODEL PRECISION OUT ID...   raw f32 [ids][vocabulary]
//   hearth_text_probe see MODEL PRECISION OUT            {"parts": [TEXT or {"file"}], "detail", "causal"} in, ids out,
//                                                        and their logits as above
//   hearth_text_probe views MODEL DETAIL OUT FILE        the tower's views as raw RGB
//   hearth_text_probe pixels FILE OUT                    raw RGB, and its size out
//   hearth_text_probe encode MODEL                       a JSON list of texts in, and their ids out
//   hearth_text_probe render                             a JSON list of [template, variables] in; text or {"error"} out

#include <fstream>
#include <iostream>
#include <numeric>

#include "api/load_language_model.h"
#include "base/precision_name.h"
#include "formats/jinja/template.h"
#include "media/image/image_file.h"
#include "models/decoder.h"
#include "text/chat.h"

namespace hearth {
namespace {

using Arguments = std::vector<std::string>;
using text::Json;

text::Model load(const Arguments& arguments) {
  ModelOptions options;
  for (const Precision each : {Precision::f32, Precision::int4}) {
    if (arguments.at(2) == precision_name(each)) options.precision = each;
  }
  return api::load_language_model(arguments.at(1), options);
}

template <typename Values>
void write_raw(std::ostream& file, const Values& values) {
  file.write(reinterpret_cast<const char*>(values.data()),
             static_cast<std::streamsize>(std::span(values).size_bytes()));
}

/// Feeds the tokens in two chunks and the last few one by one, so that all ways are compared.
void write_logits(const text::Model& model, const text::Sequence& prompt, const std::string& path,
                  bool causal = false) {
  const auto context = model.program->create_context();
  const auto runner = model.program->create_runner(0);
  std::ofstream file(path, std::ios::binary);
  const int count = prompt.remaining();
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  for (int first = 0, rows = 0; first < count; first += rows) {
    rows = first < count * 3 / 4 ? std::clamp(count * 2 / 5, 1, count - first) : 1;
    if (const text::ImageSpan* image = prompt.image_across(first + rows)) rows = image->end - first;
    const graph::Sequence sequence{.context = context.get(),
                                   .rows = rows,
                                   .past = first,
                                   .pages = std::span(indices).first(count / graph::kPageSize + 1)};
    std::vector<int> types(rows);
    std::vector<int> image_rows;
    std::vector<float> embeddings;
    for (const text::ImageSpan& image : prompt.images) {
      if (image.first < first || image.end > first + rows) continue;
      embeddings.insert(embeddings.end(), image.embeddings->begin(), image.embeddings->end());
      for (int at = image.first; at < image.end; ++at) {
        image_rows.push_back(at - first);
        types[at - first] = causal ? 0 : 1;
      }
    }
    const graph::Output logits =
        runner->run({.sequences = {&sequence, 1},
                     .inputs = {{models::kTokens, std::span(prompt.tokens).subspan(first, rows)},
                                {models::kReplacedRows, image_rows},
                                {models::kReplacements, embeddings},
                                {models::kTokenTypes, types},
                                {models::kSelectedRows, std::span(indices).first(rows)}},
                     .exact_logits = true})[0];
    for (int row = 0; row < rows; ++row) write_raw(file, logits.row(row));
  }
}

void write_text_logits(const Arguments& arguments) {
  text::Sequence prompt;
  for (const std::string& id : std::span(arguments).subspan(4)) prompt.tokens.push_back(std::stoi(id));
  write_logits(load(arguments), prompt, arguments.at(3));
}

ImageDetail detail_named(const std::string& name) {
  return name == "low" ? ImageDetail::low : name == "high" ? ImageDetail::high : ImageDetail::automatic;
}

void see(const Arguments& arguments) {
  const Json given = Json::parse(std::cin);
  Message message{"user"};
  for (const Json& part : given.at("parts")) {
    if (part.is_string()) message.content += part.get<std::string>();
    if (part.is_string()) continue;
    message.images.push_back({std::string(Mapping::of_file(part.at("file").get<std::string>()).text()),
                              detail_named(given.at("detail")), message.content.size()});
  }
  text::Engine engine(load(arguments));
  const formats::LanguageConventions& conventions = engine.model().conventions;
  text::PromptImages images(engine, {message});
  text::Request request{conventions.tokenizer->encode(images.expand(text::render_chat(conventions, {message}, {})))};
  std::cout << Json(request.prompt);
  images.place(request);
  images.decode();
  images.encode(request);
  write_logits(engine.model(), {request.prompt, request.images}, arguments.at(3), given.at("causal"));
}

void write_views(const Arguments& arguments) {
  const auto checkpoint = formats::open_language_checkpoint(arguments.at(1));
  const media::Pixels image = media::decode_image(Mapping::of_file(arguments.at(4)).text(), arguments.at(4));
  std::ofstream file(arguments.at(3), std::ios::binary);
  for (const media::Pixels& view :
       text::ImageLayout(*checkpoint.vision, image, detail_named(arguments.at(2))).cut(image))
    write_raw(file, view.bytes);
}

void write_pixels(const Arguments& arguments) {
  const Mapping given = Mapping::of_file(arguments.at(1));
  const media::ImageSize size = media::image_size(given.text(), arguments.at(1));
  std::ofstream file(arguments.at(2), std::ios::binary);
  write_raw(file, media::decode_image(given.text(), arguments.at(1)).bytes);
  std::cout << Json{size.height, size.width};
}

Json render(const Json& job) try {
  return formats::jinja::Template(job.at(0).get<std::string>()).render(job.at(1));
} catch (const std::exception& error) {
  return {{"error", error.what()}};
}

void run(const Arguments& arguments) {
  if (arguments.at(0) == "logits") return write_text_logits(arguments);
  if (arguments.at(0) == "see") return see(arguments);
  if (arguments.at(0) == "views") return write_views(arguments);
  if (arguments.at(0) == "pixels") return write_pixels(arguments);
  Json results = Json::array();
  if (arguments.at(0) == "render") {
    for (const Json& job : Json::parse(std::cin)) results.push_back(render(job));
  } else {
    const auto checkpoint = formats::open_language_checkpoint(arguments.at(1));
    for (const std::string prompt : Json::parse(std::cin))
      results.push_back(text::prompt_tokens(checkpoint.conventions, prompt));
  }
  std::cout << results;
}

}  // namespace
}  // namespace hearth

int main(int argc, char** argv) try { hearth::run({argv + 1, argv + argc}); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
