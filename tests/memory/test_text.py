from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devs.memory.query import parse_query
from devs.memory.text.chunks import chunk_text
from devs.memory.text.decoding import decode
from devs.memory.text.words import searchable, split_words

SOURCES = {
    "python": ("LIMIT = 3\nclass Cart:\n    @property\n    def total(self):\n        local = 1\n", "LIMIT Cart total"),
    "javascript": (
        "export const add = (a) => a\nclass Cart { total() {} }\nexports.run = function () {}",
        "add Cart total run",
    ),
    "typescript": (
        "export interface Item {}\ntype Id = string\nenum Size { S }\nfunction add() {}",
        "Item Id Size add",
    ),
    "tsx": ("export default function Page() { return <p>hi</p> }", "Page"),
    "go": (
        "package p\ntype Cart struct{}\nfunc (c *Cart) Total() int { n := 0; return n }\nconst Max = 1",
        "Cart Total Max",
    ),
    "rust": ("mod other;\nstruct Cart;\nimpl Cart { fn total(&self) {} }\ntrait Priced {}", "Cart total Priced"),
    "java": ("class Cart { int count; int total() { int local = 0; return local; } }", "Cart total"),
    "c": (
        "#define MAX 3\nstruct cart { int n; };\nint used(void);\nstatic char *total(struct cart *c) { return 0; }",
        "MAX cart total",
    ),
    "c++": ("namespace shop { class Cart { void add() {} };\nint &Cart::total() { return n; } }", "Cart add total"),
    "ruby": ("module Shop\n  class Cart\n    def self.total\n    end\n  end\nend", "Shop Cart total"),
    "c#": ("public sealed class Cart {\n  public async Task<int> Total(int a) {\n  }\n}", "Cart Total"),
}


@pytest.mark.parametrize("language", SOURCES)
def test_a_chunk_names_what_it_defines_and_not_what_it_uses(language):
    source, names = SOURCES[language]
    assert [chunk.names for chunk in chunk_text(source, language)] == [tuple(names.split())]


def test_functions_stay_whole_with_their_comment_and_know_their_class():
    body = "".join(f"        value_{n} = compute({n})\n" for n in range(20))
    methods = "".join(f"    # About {name}.\n    def {name}(self):\n{body}\n" for name in ("add", "remove", "total"))
    chunks = chunk_text(f"class Cart:\n{methods}", "python")
    assert [(chunk.names, chunk.within) for chunk in chunks] == [
        (("Cart", "add"), ()),
        (("remove",), ("Cart",)),
        (("total",), ("Cart",)),
    ]
    assert chunks[2].text.startswith("    # About total.") and chunks[2].text.endswith("compute(19)")


def test_markdown_is_cut_at_headings_but_not_inside_a_fence():
    text = "# Guide\n## [Install](x.md)\n```sh\n# no heading\n```\n\n## Use\nRun it.\n\nOther\n=====\nText."
    assert [(chunk.start_line, chunk.names, chunk.within) for chunk in chunk_text(text, "markdown")] == [
        (1, ("Guide", "Install"), ()),
        (7, ("Use",), ("Guide",)),
        (10, ("Other",), ()),
    ]


PIECES = [
    "def f():\n",
    "class A {",
    "}\n",
    "\n",
    "# h\n",
    "```\n",
    "é\x0c",
    "word " * 60,
    "(" * 90,
    "/* c */\n",
    "  x = 1\n",
]


@settings(max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=120), st.sampled_from([*SOURCES, "markdown", "prose"]))
def test_chunks_hold_all_the_text_once_at_its_true_lines(pieces, language):
    text = "".join(pieces)
    chunks = chunk_text(text, language)
    assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(text.split())
    for chunk in chunks:
        assert len(chunk.text) <= 1100
        assert chunk.text in "\n".join(text.split("\n")[chunk.start_line - 1 : chunk.end_line])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"])
def test_every_usual_encoding_gives_the_same_text(encoding, line_end):
    assert decode(f"café = 1{line_end}naïve{line_end}".encode(encoding)) == "café = 1\nnaïve\n"


def test_a_stray_byte_does_not_garble_utf8_and_binary_is_no_text():
    assert decode("重试请求".encode() + b"\xff") == "重试请求ÿ"
    assert decode("“prix” à 5 €".encode("cp1252")) == "“prix” à 5 €"
    assert decode(b"a\0" + Random(1).randbytes(4000)) is None
    assert decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR") is None
    assert decode(b"\0" * 100) is None


def test_identifiers_are_split_and_also_kept_whole():
    assert split_words("parseHTTPHeader_v2 getURLs") == ["parse", "http", "header", "v2", "get", "urls"]
    assert searchable("new JavaScript()").split() == ["new", "Java", "Script()", "JavaScript"]


def test_highlights_cover_the_matching_parts_of_identifiers():
    text = "def retryRequest(): # retries 请求 in C++"
    assert [text[a:b] for a, b in parse_query("retrying 请求 c++").matches(text)] == ["retry", "retries", "请求", "C++"]
