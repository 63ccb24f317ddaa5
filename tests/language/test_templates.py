"""Templates against jinja2, as transformers sets it up."""
# ruff: noqa: E501

import json

import pytest
from transformers.utils.chat_template_utils import _compile_jinja_template

CALL = {"type": "function", "function": {"name": "dim", "arguments": {"to": 1.0, "rooms": ["Küche", None], "on": True}}}
VARIABLES = {
    "messages": [
        {"role": "system", "content": " Be brief.\u00a0\n"},
        {"role": "user", "content": 'It\'s "late" <think>a</think> café'},
        {"role": "assistant", "content": "", "tool_calls": [CALL]},
    ],
    "tools": None,
    "add_generation_prompt": True,
}
TEMPLATES = [
    "  {% if true %}\n  a\n  {% endif %}\n {{ 1 }} \n{# c #}\n b {%- if 1 -%} c {%+ endif +%}\n{{- ' d' -}} \n",
    "a\r\n\t{#- c -#} b {{ '}}' }} { {{ {'a': {'b': 1}} }} {{ 'a\\n\\u00e9\\'' \"b\" }}\n\n",
    "{% for m in messages if m.role != 'user' %}{{ loop.index }}{{ loop.last }}{{ loop.previtem is defined }}{% endfor %}",
    "{% for m in [] %}a{% else %}b{% endfor %}{% for k, v in messages[0].items() %}{{ k }}={{ v|trim }};{% endfor %}",
    "{% for i in range(9, 0, -2) %}{% if i == 7 %}{% continue %}{% elif i < 4 %}{% break %}{% endif %}{{ i }}{% endfor %}",
    "{% set a = 1 %}{% set n = namespace(b=0) %}{% for i in range(3) %}{% set a = i %}{% set n.b = n.b + a %}{% endfor %}{{ a }}{{ n.b }}",
    "{% macro f(n, end='!') %}{% if n %}{{ n }}{{ f(n - 1, end=end) }}{% else %}{{ end }}{% endif %}{% endmacro %}{{ f(3) ~ f(0, '?') }}",
    "{% set a, b = (1 + 2 * 3 ** 2, -7 // 2) %}{% set c %} x {% endset %}{{ [a, b, c] }}",
    "{{ 7 / 2 }} {{ -7 % 3 }} {{ 1 < 2 < 2 }} {{ 2.50 }} {{ 100000.0 }} {{ 0.00001 }} {{ 'ab' * 3 }} {{ [1] + [2] }} {{ none }}",
    "{{ 0 or 'a' }}{{ 1 and [] }}{{ not 'a' in 'b' }}{{ 'role' not in messages[0] }}{{ 'a' if tools }}{{ 1 if 0 else 2 if 0 else 3 }}",
    "{{ messages }} {{ messages[::-1][0].role }} {{ messages[1].content[-4:] }} {{ messages[1:]|length }} {{ messages.1.role }}",
    "{{ messages|tojson }}{{ messages[2]|tojson(indent=4) }}{{ {'b': 'é', 'a': []}|tojson(ensure_ascii=true, sort_keys=true) }}",
    "{{ messages[1].content.split('</think>')[-1].lstrip(' ').upper() }}{{ ' a  b '.split() }}{{ 'aXa'.replace('a', 'b', 1) }}",
    "{{ 'ab'.startswith(('x', 'a')) }}{{ 'éb'.find('b') }}{{ 'ab cd'|title }}{{ 'éa'|capitalize }}{{ 'a\nb'|indent(2) }}{{ 'é'|length }}",
    "{{ messages|selectattr('role', 'equalto', 'user')|map(attribute='role')|join(',') }}{{ [1, 0, 2]|reject('odd')|list }}",
    "{{ gone|default('d') }}{{ gone is undefined }}{{ messages[0].gone }}{{ messages[0].get('gone', 1) }}{{ gone|length }}",
    "{{ tools is not none }}{{ 'a' is string }}{{ {} is mapping }}{{ 'a' is iterable }}{{ 1 is number }}{{ 0 is false }}{{ 4 is divisibleby 2 }}",
    "{{ [3, 1]|sort|first }}{{ [3, 1]|max }}{{ '12'|int + 1 }}{% for k, v in {'b': 1, 'a': 2}|dictsort %}{{ k }}{% endfor %}",
    "{% generation %}{{ strftime_now('%Y')|length }}{% endgeneration %}",
]


@pytest.mark.parametrize("template", TEMPLATES)
def test_it_renders_as_jinja2_does(probe, template):
    assert probe.render(template, **VARIABLES) == _compile_jinja_template(template).render(**VARIABLES)


def test_smollm2s_own(probe, smollm2):
    template = json.loads((smollm2 / "tokenizer_config.json").read_text())["chat_template"]
    for messages in (VARIABLES["messages"], VARIABLES["messages"][1:]):
        variables = VARIABLES | {"messages": messages}
        assert probe.render(template, **variables) == _compile_jinja_template(template).render(**variables)


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ raise_exception('Roles must alternate') }}", "Roles must alternate"),
        ("\n{% include 'secrets' %}", "line 2"),
        ("{% if 1 %}", "endif"),
        ("{{ gone.part }}", "'gone' is undefined"),
        ("{{ 'a' + 1 }}", "expected a string"),
        ("{{ 'a' * 99999999999 }}", "over"),
        ("{{ range(10 ** 9) }}", "over"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "nests"),
        ("{{ " + "(" * 500 + " }}", "nests"),
        ("{% set n = namespace() %}{% set n.a = n %}", "nests"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_template_is_stopped_with_its_cause(probe, template, cause):
    assert cause in probe.render(template)["error"]
