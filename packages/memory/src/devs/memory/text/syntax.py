"""Outlines from tree-sitter's syntax trees."""

import functools
import importlib

from tree_sitter import Language, Node, Parser

from devs.memory.text.outline import Definition, Outline

GRAMMARS = {
    "c": ("tree_sitter_c", "language"),
    "c++": ("tree_sitter_cpp", "language"),
    "go": ("tree_sitter_go", "language"),
    "java": ("tree_sitter_java", "language"),
    "javascript": ("tree_sitter_javascript", "language"),
    "python": ("tree_sitter_python", "language"),
    "rust": ("tree_sitter_rust", "language"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),
}


def _kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


# The grammars name their nodes much alike, so one table of each sort serves them all.
_FUNCTIONS = _kinds("""
    arrow_function constructor_declaration function_declaration function_definition function_expression function_item
    function_signature function_signature_item generator_function_declaration method_declaration method_definition
""")
_TYPES = _kinds("""
    abstract_class_declaration alias_declaration annotation_type_declaration class_declaration class_definition
    enum_declaration enum_item interface_declaration macro_definition preproc_function_def record_declaration
    struct_item trait_item type_alias type_alias_declaration type_definition type_item type_spec union_item
""")
# Also how C mentions a type, and Rust a module kept elsewhere: only one with a body defines it.
_TYPES_WITH_BODY = _kinds("class_specifier enum_specifier mod_item struct_specifier union_specifier")
_VARIABLES = _kinds("""
    assignment assignment_expression const_item const_spec init_declarator preproc_def static_item var_spec
    variable_declarator
""")
# Looked into however small they are, since they may hold definitions.
_CONTAINERS = _kinds("""
    abstract_class_declaration ambient_declaration block class_body class_declaration class_definition class_specifier
    const_declaration declaration declaration_list decorated_definition enum_body enum_body_declarations
    export_statement expression_statement field_declaration_list if_statement impl_item interface_body
    interface_declaration internal_module lexical_declaration linkage_specification mod_item namespace_definition
    preproc_elif preproc_else preproc_if preproc_ifdef record_declaration statement_block template_declaration
    trait_item type_declaration var_declaration var_spec_list variable_declaration
""")
_BODIES = _kinds("block class_body compound_statement declaration_list field_declaration_list statement_block")
_CLASSES = _kinds("class_body class_definition class_specifier")
_PREAMBLES = _kinds("attribute_item block_comment comment decorator line_comment template_parameter_list")
_MAX_DEPTH = 40


@functools.cache
def _grammar(language: str) -> Language:
    module, function = GRAMMARS[language]
    return Language(getattr(importlib.import_module(module), function)())


def outline_syntax(text: str, language: str, small_bytes: int) -> Outline:
    """Cutting costs more the deeper it is in the tree. A node of up to `small_bytes` is never cut."""
    tree = Parser(_grammar(language)).parse(text.encode("utf-8", "replace"))
    outline = Outline({}, [])

    def visit(parent: Node, depth: int, *, may_cut: bool, in_function: bool, in_class: bool) -> None:
        preamble_end = -2
        for position, node in enumerate(parent.named_children):
            kind = node.type
            row = node.start_point[0]
            is_large = node.end_byte - node.start_byte > small_bytes
            if may_cut and row > preamble_end + 1 and (position or not depth) and kind not in _BODIES:
                outline.cuts.setdefault(row, depth)
            if kind in _PREAMBLES:
                # A comment stays with what follows it, unless it fills a chunk by itself.
                preamble_end = -2 if is_large else node.end_point[0]
                continue
            if name := _defined_name(node, kind, local=in_function or in_class):
                outline.definitions.append(Definition(name, row, node.end_point[0]))
            if depth < _MAX_DEPTH and (is_large or (kind in _CONTAINERS and not in_function)):
                visit(
                    node,
                    depth + 1,
                    may_cut=is_large,
                    in_function=in_function or kind in _FUNCTIONS,
                    in_class=in_class or kind in _CLASSES,
                )

    visit(tree.root_node, 0, may_cut=True, in_function=False, in_class=False)
    return outline


def _defined_name(node: Node, kind: str, *, local: bool) -> str | None:
    if kind in _VARIABLES:
        if local or kind == "assignment_expression":
            value = node.child_by_field_name("value") or node.child_by_field_name("right")
            if value is None or value.type not in _FUNCTIONS:
                return None
    elif kind in _TYPES_WITH_BODY:
        if node.child_by_field_name("body") is None:
            return None
    elif kind not in _FUNCTIONS and kind not in _TYPES:
        return None

    named = node
    while inner := _name_within(named):
        named = inner
    if named is node or not named.type.endswith(("identifier", "_name")):
        return None
    return (named.text or b"").decode("utf-8", "replace")[:120]


def _name_within(node: Node) -> Node | None:
    if node.type in ("reference_declarator", "parenthesized_declarator"):
        return node.named_children[-1] if node.named_child_count else None
    for field in ("name", "declarator", "left", "property"):
        if inner := node.child_by_field_name(field):
            return inner
    return None
