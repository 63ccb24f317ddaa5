"""A model that gives one reply to every prompt, since its next token depends only on the last one."""

import itertools

import tokenizers
import torch

from support.seeded_language import save_folder, seeded_model, trained_tokenizer

# Qwen's form of tools and turns.
TEMPLATE = (
    "{% if tools %}<s>system\n{% for tool in tools %}{{ tool | tojson }}\n{% endfor %}"
    'Call one as <tool_call>{"name": ..., "arguments": ...}</tool_call></s>{% endif %}'
    "{% for m in messages %}<s>{{ m.role }}\n{{ m.reasoning_content }}{{ m.content }}"
    "{% for call in m.tool_calls or [] %}<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}"
    "</s>{% endfor %}<s>assistant\n<go>"
)
# The reasoning spells a call's marker, and the first call's arguments are not in its tool's order.
TWO_CALLS = [
    "<think>",
    "I need a <tool_call> here.",
    "</think>",
    '<tool_call>\n{"name": "HassTurnOff", "arguments": ',
    '{"domain": ["light"], "area": "Kitchen"}}\n</tool_call>',
    '\n<tool_call>\n{"name": "GetDateTime", "arguments": ',
    "{}}\n</tool_call>",
]
CALLED = [("HassTurnOff", {"domain": ["light"], "area": "Kitchen"}), ("GetDateTime", {})]
TARGET = {"area": {"type": "string"}, "domain": {"type": "array", "items": {"type": "string"}, "uniqueItems": True}}
FUNCTIONS = [
    {"name": "HassTurnOff", "parameters": {"type": "object", "properties": TARGET}},
    {"name": "GetDateTime", "parameters": {"type": "object", "properties": {}}},
]


@torch.no_grad()
def scripted_model(pieces, family="llama"):
    """And its tokenizer, in which each of the reply's pieces is a token. They must differ."""
    tokenizer = trained_tokenizer("qwen")
    tokenizer.add_tokens([tokenizers.AddedToken(piece, normalized=False) for piece in ["<go>", *pieces]])
    chain = [tokenizer.token_to_id(piece) for piece in ["<go>", *pieces, "</s>"]]
    model = seeded_model(
        family, vocab_size=tokenizer.get_vocab_size(), eos_token_id=chain[-1], tie_word_embeddings=False
    )
    for name, parameter in model.named_parameters():
        parameter.fill_("norm" in name)
    model.model.embed_tokens.weight[:, -1] = 0.01
    for channel, (token, following) in enumerate(itertools.pairwise(chain)):
        model.model.embed_tokens.weight[token, channel] = 1
        model.lm_head.weight[following, channel] = 4
    return model, tokenizer


def save_scripted_model(pieces, folder):
    save_folder(*scripted_model(pieces), folder)
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    return folder
