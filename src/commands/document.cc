#include "commands/document.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "commands/limits.h"
#include "formats/text_file.h"

namespace hearth::commands {
namespace {

/// At a stray comma, yaml-cpp reads empty documents for ever without moving on. This throws when it starts to.
class StallDetector final : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "unexpected character");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

 private:
  int last_start_ = -1;
};

std::vector<YAML::Node> load_documents(const std::string& text) {
  std::istringstream input(text);
  StallDetector detector;
  for (YAML::Parser parser(input); parser.HandleNextDocument(detector);) {
  }
  return YAML::LoadAll(text);
}

class YamlConverter {
 public:
  explicit YamlConverter(const std::string& file) : file_(std::make_shared<std::string>(file)) {}

  Entry convert(const YAML::Node& node, const std::string& key, int depth) {
    Entry entry{.key = key, .file = file_, .line = std::max(1, node.Mark().line + 1)};
    if (depth > kMaxNesting) entry.refuse(std::format("is nested deeper than the limit of {}", kMaxNesting));
    if (++count_ > kMaxFileEntries) entry.refuse(std::format("has more than the limit of {} values", kMaxFileEntries));
    if (node.Tag().size() > 1 && node.Tag()[0] == '!') entry.refuse(std::format("{} is not supported", node.Tag()));
    if (node.IsScalar()) {
      entry.kind = Entry::Kind::text;
      entry.scalar = node.Scalar();
    } else if (node.IsSequence()) {
      entry.kind = Entry::Kind::list;
      for (const YAML::Node& item : node) entry.children.push_back(convert(item, key, depth + 1));
    } else if (node.IsMap()) {
      entry.kind = Entry::Kind::map;
      add_members(node, entry, depth + 1);
    }
    bytes_ += key.size() + entry.scalar.size();
    if (bytes_ > 8 * kMaxFileBytes) entry.refuse("its aliases make it too large");
    return entry;
  }

 private:
  void add_members(const YAML::Node& node, Entry& map, int depth) {
    std::set<std::string> keys;
    std::vector<Entry> merged;
    for (const auto& member : node) {
      const Entry name = convert(member.first, "a key", depth);
      if (!name.children.empty()) name.refuse("a template that starts with a bracket needs quotes");
      if (!keys.insert(name.text()).second) name.refuse(std::format("'{}' is given twice", name.text()));
      Entry value = convert(member.second, name.text(), depth);
      if (value.is_null()) value.line = name.line;
      if (name.text() == "<<") {
        merged = value.members();
      } else {
        map.children.push_back(std::move(value));
      }
    }
    std::ranges::copy_if(merged, std::back_inserter(map.children),
                         [&](const Entry& each) { return !keys.contains(each.key); });
  }

  std::shared_ptr<const std::string> file_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

Entry convert_json(const nlohmann::json& value, const std::string& key,
                   const std::shared_ptr<const std::string>& file) {
  Entry entry{.key = key, .file = file};
  if (value.is_structured()) {
    entry.kind = value.is_array() ? Entry::Kind::list : Entry::Kind::map;
    for (const auto& item : value.items())
      entry.children.push_back(convert_json(item.value(), value.is_array() ? key : item.key(), file));
  } else if (!value.is_null()) {
    entry.kind = Entry::Kind::text;
    entry.scalar = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return entry;
}

}  // namespace

std::string Entry::origin() const { return line == 0 ? *file : std::format("{}:{}", *file, line); }

void Entry::refuse(const std::string& cause) const { fail<OptionError>("{}: {}", origin(), cause); }

const std::string& Entry::text() const {
  if (is_null()) refuse(std::format("'{}' is empty", key));
  if (kind != Kind::text)
    refuse(std::format("'{}' must be text; put quotes around it if it has brackets or ': '", key));
  return scalar;
}

int Entry::integer() const {
  int number = 0;
  const char* end = text().data() + text().size();
  const auto [stop, error] = std::from_chars(text().data(), end, number);
  if (error != std::errc() || stop != end) refuse(std::format("'{}' must be a whole number, not '{}'", key, text()));
  return number;
}

bool Entry::flag(bool fallback) const {
  if (is_null()) return fallback;
  bool value = false;
  if (!YAML::convert<bool>::decode(YAML::Node(text()), value)) refuse(std::format("'{}' must be true or false", key));
  return value;
}

const std::vector<Entry>& Entry::items() const {
  if (kind != Kind::list && !is_null()) refuse(std::format("'{}' must be a list", key));
  return children;
}

const std::vector<Entry>& Entry::members() const {
  if (kind != Kind::map && !is_null())
    refuse(key.empty() ? "must hold keys and their values" : std::format("'{}' must hold keys and their values", key));
  return children;
}

std::vector<std::string> Entry::texts() const {
  if (kind == Kind::text) return {scalar};
  std::vector<std::string> all;
  for (const Entry& item : items()) all.push_back(item.text());
  return all;
}

const Entry& Entry::operator[](std::string_view wanted) const {
  static const Entry kAbsent;
  const auto found = std::ranges::find(members(), wanted, &Entry::key);
  return found == children.end() ? kAbsent : *found;
}

const Entry& Entry::required(std::string_view wanted) const {
  const Entry& found = (*this)[wanted];
  if (found.is_null()) refuse(std::format("'{}' is missing", wanted));
  return found;
}

void Entry::allow_keys(std::initializer_list<std::string_view> known) const {
  for (const Entry& member : members()) {
    if (std::ranges::count(known, member.key) == 0)
      member.refuse(std::format("unknown key '{}': expected {}", member.key, joined(known, ", ")));
  }
}

Entry read_yaml_file(const std::filesystem::path& path) {
  return parse_yaml(formats::read_text(path, kMaxFileBytes), path.string());
}

Entry parse_yaml(const std::string& text, const std::string& file) try {
  std::vector<YAML::Node> documents = load_documents(text);
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.size() > 1)
    fail<OptionError>("{}:{}: a second document starts here; a file holds one", file, documents[1].Mark().line + 1);
  return YamlConverter(file).convert(documents.empty() ? YAML::Node() : documents[0], "", 0);
} catch (const YAML::Exception& error) {
  fail<OptionError>("{}:{}: not valid YAML: {}", file, error.mark.line + 1, error.msg);
}

Entry parse_json(std::string_view text, const std::string& file) try {
  return convert_json(nlohmann::json::parse(text), "", std::make_shared<std::string>(file));
} catch (const nlohmann::json::exception& error) {
  fail<OptionError>("{}: not valid JSON: {}", file, error.what());
}

}  // namespace hearth::commands
