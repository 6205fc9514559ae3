"""What a user typed, as words to look for. Nothing in it is ever taken as an operator."""

import itertools
import re
from typing import NamedTuple

from devs.core import stem
from devs.memory.text.words import spell_out_names, split_words

Phrase = tuple[str, ...]

_MAX_WORDS = 40
_MAX_CHARS = 2000
_STOP_WORDS = frozenset(
    """
    a about an and any are as at be been but by can could did do does for from had has have how i if in into is it its
    me my of on or our s should so t than that the their them then there these they this those to us was we were what
    when where which who why will with would you your
    """.split()  # noqa: SIM905
)
# What programmers write for the words that people ask with.
_SHORT_FORMS = """
    address:addr allocate:alloc application:app argument:arg asynchronous:async attribute:attr authentication:auth
    authorization:auth buffer:buf button:btn calculate:calc certificate:cert character:char command:cmd compare:cmp
    configuration:config configuration:conf configuration:cfg connection:conn context:ctx database:db delete:del
    dependency:dep destination:dest development:dev dictionary:dict directory:dir document:doc environment:env
    error:err exception:exc execute:exec expression:expr extension:ext format:fmt function:func function:fn
    image:img implementation:impl index:idx information:info initialize:init initialise:init iterator:iter
    length:len library:lib manager:mgr maximum:max memory:mem message:msg minimum:min number:num object:obj
    option:opt package:pkg parameter:param pointer:ptr previous:prev production:prod property:prop reference:ref
    repository:repo request:req response:resp source:src specification:spec statement:stmt statistics:stats
    string:str synchronize:sync temporary:tmp temporary:temp transaction:txn utility:util variable:var
"""
_IDENTIFIER = re.compile(r"\w+(?:(?:\.|::|->|-|/)\w+)*")
_SPELLED_AS_CODE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|\.|::|->")


class Query(NamedTuple):
    text: str
    words: tuple[str, ...]  # in lower case, without stop words
    forms: tuple[frozenset[str], ...]  # for each word, the stems that count as it
    phrases: tuple[Phrase, ...]  # a hit needs any one of these
    required: tuple[Phrase, ...]  # and all of these, which were in double quotes
    symbols: tuple[str, ...]  # names whose definition is likely wanted
    is_symbol: bool  # whether the query is one name and nothing else

    def coverage(self, text: str) -> float:
        """The share of the query's words that `text` has."""
        stems = {stem(word) for word in set(split_words(text))}
        return sum(not stems.isdisjoint(forms) for forms in self.forms) / (len(self.forms) or 1)

    def matches(self, text: str) -> list[tuple[int, int]]:
        """The start and end, in characters, of each place in `text` to highlight."""
        wanted = frozenset().union(*self.forms)
        spans: list[tuple[int, int]] = []
        for token in re.finditer(r"[Cc]\+\+|[CcFf]#|[^\W_]+", text):
            if stem(spell_out_names(token[0])) in wanted:
                spans.append(token.span())
                continue
            if token[0].isascii() and token[0].islower():
                continue
            start = token.start()
            for word in split_words(token[0]):
                if stem(word) in wanted:
                    first = spans.pop()[0] if spans and spans[-1][1] == start else start
                    spans.append((first, start + len(word)))
                start += len(word)
        return spans


def as_typed(argument: str) -> str:
    """Valid text. In an ASCII locale, the UTF-8 of a command line arrives as lone surrogates."""
    try:
        return argument.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    except UnicodeEncodeError:
        return argument.encode("utf-8", "replace").decode()


def parse_query(typed: str) -> Query:
    text = as_typed(typed[:_MAX_CHARS]).replace("\0", " ").strip()
    identifiers = _IDENTIFIER.findall(spell_out_names(text))[:_MAX_WORDS]
    parts = [split_words(identifier) for identifier in identifiers]
    every_word = list(itertools.chain.from_iterable(parts))
    telling = [word for word in every_word if word not in _STOP_WORDS] or every_word
    words = tuple(dict.fromkeys(telling))[:_MAX_WORDS]
    forms = [(word, *_other_forms(word)) for word in words]

    # One letter of a script without spaces says little; two in a row are about a word.
    phrases: list[Phrase] = [
        (form,) for word_forms in forms for form in word_forms if len(form) > 1 or form.isascii() or len(words) == 1
    ]
    for split in parts:
        if len(split) > 1:
            phrases += [tuple(split[:_MAX_WORDS]), ("".join(split),)]
    for first, second in itertools.pairwise(every_word[: 2 * _MAX_WORDS]):
        if first in words and second in words:
            phrases.append((first, second))

    is_symbol = len(identifiers) == 1
    symbols = [
        re.split(r"\.|::|->|/", identifier)[-1]
        for position, identifier in enumerate(identifiers)
        if is_symbol or _SPELLED_AS_CODE.search(identifier) or (position and identifier.istitle())
    ]
    quoted = [tuple(split_words(spell_out_names(inside))) for inside in re.findall(r'"([^"]*)"', text)]
    return Query(
        text=text,
        words=words,
        forms=tuple(frozenset(map(stem, word_forms)) for word_forms in forms),
        phrases=tuple(dict.fromkeys(phrases or [(word,) for word in words])),
        required=tuple(phrase for phrase in quoted if phrase),
        symbols=tuple(symbols),
        is_symbol=is_symbol,
    )


def _other_forms(word: str) -> list[str]:
    pairs = (pair.split(":") for pair in _SHORT_FORMS.split())
    return [
        short if stem(word) == stem(full) else full
        for full, short in pairs
        if full[0] == word[0] and stem(word) in (stem(full), stem(short))
    ]
