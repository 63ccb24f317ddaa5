// Lets the Python tests compare the text engine's insides with the references. It is not part of the product.
//
//   hearth_text_probe logits MODEL PRECISION OUT ID...   raw f32 [ids][vocabulary]
//   hearth_text_probe encode MODEL                       a JSON list of texts in, and their ids out
//   hearth_text_probe render                             a JSON list of [template, variables] in; text or {"error"} out

#include <fstream>
#include <iostream>
#include <numeric>

#include "api/devices.h"
#include "api/load_language_model.h"
#include "formats/jinja/template.h"
#include "text/chat.h"

namespace hearth {
namespace {

using Arguments = std::vector<std::string>;
using text::Json;

/// Feeds the tokens in two chunks and the last few one by one, so that all ways are compared.
void write_logits(const Arguments& arguments) {
  ModelOptions options;
  for (const Precision each : {Precision::f32, Precision::int4}) {
    if (arguments.at(2) == api::precision_name(each)) options.precision = each;
  }
  const text::Model model = api::load_language_model(arguments.at(1), options);
  const auto context = model.program->create_context();
  const auto runner = model.program->create_runner(0);
  std::ofstream file(arguments.at(3), std::ios::binary);
  std::vector<int> tokens;
  for (const std::string& id : std::span(arguments).subspan(4)) tokens.push_back(std::stoi(id));
  const int count = static_cast<int>(tokens.size());
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  for (int first = 0, rows = 0; first < count; first += rows) {
    rows = first < count * 3 / 4 ? std::max(1, count * 2 / 5) : 1;
    const graph::Sequence sequence{.context = context.get(),
                                   .rows = rows,
                                   .past = first,
                                   .pages = std::span(indices).first(count / graph::kPageSize + 1)};
    const graph::Output logits = runner->run({.sequences = {&sequence, 1},
                                              .tokens = std::span(tokens).subspan(first, rows),
                                              .selected_rows = std::span(indices).first(rows),
                                              .exact_logits = true})[0];
    for (int row = 0; row < rows; ++row)
      file.write(reinterpret_cast<const char*>(logits.row(row).data()),
                 static_cast<std::streamsize>(logits.row(row).size_bytes()));
  }
}

Json render(const Json& job) try {
  return formats::jinja::Template(job.at(0).get<std::string>()).render(job.at(1));
} catch (const std::exception& error) {
  return {{"error", error.what()}};
}

void run(const Arguments& arguments) {
  if (arguments.at(0) == "logits") return write_logits(arguments);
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
