#include "commands/compiler.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/fail.h"
#include "commands/limits.h"
#include "commands/network_builder.h"

namespace hearth::commands {
namespace {

class Compiler {
 public:
  Compiler(const Sentences& sentences, const std::string& language) : sentences_(sentences), build_(language) {}

  Network run() && {
    const int skip_word = build_.node();
    for (const std::string& words : sentences_.skip_words)
      build_.jump(build_.add_phrase(skip_word, " " + words + " "), {Network::kReturn});
    build_.jump(Network::kStart, {Network::kStart, skip_word});
    for (const SentenceBlock& block : sentences_.blocks) {
      enter(block);
      const int start = build_.node();
      for (const Template& sentence : block.sentences) build_.jump(add(sentence, start), {Network::kReturn});
      const int end = build_.add_intent({block.intent, block.fixed_slots});
      build_.jump(Network::kStart, {end, start});
      build_.jump(end, {end, skip_word});
    }
    return std::move(build_).finish();
  }

 private:
  using Kind = NetworkBuilder::Kind;

  /// A part of the network that can be called, and its size if every call within it were a copy.
  struct Part {
    int start = Network::kReturn;
    double size = 0;
  };
  /// A rule may name lists, whose values depend on the block. Blocks that agree in all this share their parts.
  using Scope = std::tuple<ContextValues, ContextValues, bool, const SentenceBlock*>;
  using ValueContext = std::map<std::string, std::string>;

  void enter(const SentenceBlock& block) {
    block_ = &block;
    const bool has_own = !block.own.lists.empty() || !block.own.rules.empty();
    parts_ = &scopes_[{block.required, block.excluded, block.lists_are_wildcards, has_own ? &block : nullptr}];
  }

  template <typename... Arguments>
  [[noreturn]] void refuse(std::format_string<Arguments...> format, Arguments&&... arguments) const {
    fail<OptionError>("{}: {}", *origin_, std::format(format, std::forward<Arguments>(arguments)...));
  }

  void grow(double size) {
    size_ += size;
    if (size_ > kMaxExpandedSize || build_.arcs() > kMaxArcs)
      refuse("the sentences make a larger graph than the limit; use fewer rules within rules, or fewer ';'");
    if (build_.numbers() > kMaxNumbers) refuse("the ranges have more than the limit of {} numbers in all", kMaxNumbers);
  }

  /// `fill(start)` adds the part's ways to kReturn.
  template <typename Fill>
  Part make_part(const Fill& fill) {
    const double outer = std::exchange(size_, 0);
    const int start = build_.node();
    fill(start);
    return {start, std::exchange(size_, outer)};
  }

  int call(const Part& part, int from, int label = Network::kNoLabel) {
    grow(part.size + 1);
    return build_.jump_on(from, label, part.start);
  }

  // Each `add` reads its expression at `from`, and returns the node after it.

  int add(const Template& whole, int from) {
    const std::string* outer = std::exchange(origin_, &whole.origin);
    const int end = add(whole.expression, from);
    origin_ = outer;
    return end;
  }

  int add(const Expression& expression, int from) {
    grow(1);
    switch (expression.kind) {
      case Expression::Kind::text:
        return build_.add_phrase(from, expression.text);
      case Expression::Kind::sequence:
        for (const Expression& part : expression.parts) from = add(part, from);
        return from;
      case Expression::Kind::choice: {
        const int end = build_.node();
        for (const Expression& part : expression.parts) build_.jump(add(part, from), {end});
        return end;
      }
      case Expression::Kind::permutation:
        return add_permutation(expression.parts, from);
      case Expression::Kind::rule:
        return call(named_part('<' + expression.text + '>', [&](int start) { add_rule(expression.text, start); }),
                    from);
      case Expression::Kind::list:
        return call(named_part('{' + expression.text + '}', [&](int start) { add_list(expression.text, start); }), from,
                    build_.label(Kind::slot, expression.slot));
    }
    return from;
  }

  /// Has a node for each set of parts that were said, which are far fewer than their orders.
  int add_permutation(const std::vector<Expression>& parts, int from) {
    std::vector<int> after(std::size_t{1} << parts.size());
    std::ranges::generate(after, [&] { return build_.node(); });
    const int space = build_.label(Kind::text, " ");
    build_.jump(from, {.target = after.front(), .label = space});
    for (std::size_t index = 0; index < parts.size(); ++index) {
      const Part part = make_part(
          [&](int start) { build_.jump(add(parts[index], start), {.target = Network::kReturn, .label = space}); });
      for (std::size_t said = 0, bit = std::size_t{1} << index; said < after.size(); ++said) {
        if ((said & bit) == 0) build_.jump(call(part, after[said]), {after[said | bit]});
      }
    }
    return after.back();
  }

  template <typename Fill>
  Part named_part(const std::string& name, const Fill& fill) {
    if (const auto found = parts_->find(name); found != parts_->end()) return found->second;
    if (!unfinished_.insert(name).second) refuse("{} uses itself", name);
    if (std::ssize(unfinished_) > kMaxNesting) refuse("rules are nested deeper than the limit of {}", kMaxNesting);
    const Part part = make_part(fill);
    unfinished_.erase(name);
    return (*parts_)[name] = part;
  }

  template <typename Definition>
  const Definition* find(std::map<std::string, Definition> Definitions::* kind, const std::string& name) const {
    for (const Definitions* definitions : {&block_->own, &sentences_.shared}) {
      if (const auto found = (definitions->*kind).find(name); found != (definitions->*kind).end())
        return &found->second;
    }
    return nullptr;
  }

  void add_rule(const std::string& name, int start) {
    const Template* rule = find(&Definitions::rules, name);
    if (rule == nullptr) refuse("there is no rule <{}>", name);
    build_.jump(add(*rule, start), {Network::kReturn});
  }

  void add_list(const std::string& name, int start) {
    const auto offer = [&](int callee) { build_.jump(start, {Network::kReturn, callee}); };
    if (const std::optional<NumberRange> range = inline_range(name, *origin_)) return offer(build_.range(*range));
    if (block_->lists_are_wildcards) return offer(build_.wildcard());
    const SlotList* list = find(&Definitions::lists, name);
    if (list == nullptr) {
      const bool is_of_home = name == "name" || name == "area" || name == "floor";
      refuse("there is no list {{{}}}{}", name, is_of_home ? "; a home would supply it" : "");
    }
    if (list->is_wildcard) return offer(build_.wildcard());
    if (list->range) return offer(build_.range(*list->range));
    for (const auto& [context, part] : values_by_context(*list)) {
      if (!allows(context)) continue;
      grow(part.size);
      offer(part.start);
    }
  }

  /// The entities of one domain make one part, which all blocks that take the domain share.
  const std::map<ValueContext, Part>& values_by_context(const SlotList& list) {
    const auto [found, is_new] = lists_.try_emplace(&list);
    std::map<ValueContext, Part>& parts = found->second;
    if (!is_new) return parts;
    std::map<ValueContext, std::vector<const ListValue*>> groups;
    for (const ListValue& value : list.values) groups[value.context].push_back(&value);
    for (const auto& [context, values] : groups) {
      parts[context] = make_part([&](int start) {
        for (const ListValue* value : values) add_value(*value, start);
      });
    }
    return parts;
  }

  void add_value(const ListValue& value, int start) {
    const Expression& spoken = value.spoken.expression;
    const double before = size_;
    build_.jump(add(value.spoken, start),
                {.target = Network::kReturn, .label = build_.label(Kind::value, value.value)});
    // Plain phrases make a trie, in which a search is at one place however many there are.
    if (std::ranges::all_of(spoken.parts, [](const Expression& part) { return part.kind == Expression::Kind::text; }))
      size_ = before;
  }

  bool allows(const ValueContext& context) const {
    return std::ranges::all_of(context, [&](const auto& entry) {
      const auto has_it = [&](const ContextValues& all, bool if_key_is_absent) {
        const auto found = all.find(entry.first);
        return found == all.end() ? if_key_is_absent : std::ranges::count(found->second, entry.second) > 0;
      };
      return has_it(block_->required, true) && !has_it(block_->excluded, false);
    });
  }

  const Sentences& sentences_;
  NetworkBuilder build_;
  std::map<Scope, std::map<std::string, Part>> scopes_;
  std::map<const SlotList*, std::map<ValueContext, Part>> lists_;

  const SentenceBlock* block_ = nullptr;
  std::map<std::string, Part>* parts_ = nullptr;
  const std::string* origin_ = nullptr;
  std::set<std::string> unfinished_;
  double size_ = 0;
};

}  // namespace

Network compile(const Sentences& sentences, const std::string& language) { return Compiler(sentences, language).run(); }

}  // namespace hearth::commands
