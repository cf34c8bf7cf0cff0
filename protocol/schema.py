"""From a Python type to its JSON Schema, and to a parser that names what is wrong with a value.

Both come from one walk over the type, so what is advertised is what is enforced. The types are
str, int, bool, float, Decimal, date, Literal, list, tuple[X, ...], dict, X | None, TypedDict,
dataclasses and Any. A result leaves an absent field out (`NotRequired`) and never sends null.
`Annotated[X, "words"]` describes one; `Annotated[X, {...}]` adds keywords.
"""

import dataclasses
import difflib
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from language.amounts import parse_number

TEXT_CHARACTERS_MAX = 4_000  # unless a field's `maxLength` says otherwise
Schema = dict[str, Any]


class Invalid(ValueError):
    """A value does not fit its type. The message names the field and what was expected."""


class Shape(NamedTuple):
    schema: Schema
    parse: Callable[[Any, str], Any]  # from a JSON or TOML value and its name


def parse(kind: Any, value: object, name: str) -> Any:
    return _shape_of(kind).parse(value, name)


def shape(kind: Any) -> Shape:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _annotated(arguments[0], arguments[1:])
    if origin in (Required, NotRequired):
        return shape(arguments[0])
    if origin in (Union, UnionType):
        (only,) = (argument for argument in arguments if argument is not NoneType)
        schema, inner = shape(only)
        return Shape(schema, lambda value, name: None if value is None else inner(value, name))
    if origin is Literal:
        return _choice(arguments)
    if origin in (list, tuple, Sequence):
        return _array(shape(arguments[0]), list if origin is list else tuple)
    if origin in (dict, Mapping):
        return _mapping(shape(arguments[1]))
    if is_typeddict(kind):
        hints = get_type_hints(kind, include_extras=True)
        return record(hints, [name for name in hints if name in kind.__required_keys__])
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return _dataclass(kind)
    return SCALARS[kind]


_shape_of = cache(shape)


def record(hints: Mapping[str, Any], required: Sequence[str]) -> Shape:
    """An object with these fields and no others. An optional field that is null is left out."""
    shapes = {field: shape(hint) for field, hint in hints.items()}
    parsers = {field: each.parse for field, each in shapes.items()}

    def parse_record(value: Any, name: str) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise _expected(name, "an object", value)
        prefix, parsed = f"{name}." if name else "", {}
        for field, item in value.items():
            if field not in parsers:
                raise Invalid(f"{prefix}{field[:80]} is not known.{nearest(field, parsers)}")
            if item is not None:
                parsed[field] = parsers[field](item, prefix + field)
        for field in required:
            if field not in parsed:
                raise Invalid(f"{prefix}{field} is missing.")
        return parsed

    schema: Schema = {"type": "object", "properties": {f: s.schema for f, s in shapes.items()}}
    if required:
        schema["required"] = list(required)
    return Shape(schema | {"additionalProperties": False}, parse_record)


def plain(value: Any) -> Any:
    """The JSON that `parse` turns back into `value`. Fields at their defaults are left out."""
    if dataclasses.is_dataclass(value):
        fields = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {field.name: plain(item) for field, item in fields if item != _default(field)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.isoformat() if isinstance(value, date) else value


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence to follow an error about an unknown name."""
    names = list(known)
    if close := difflib.get_close_matches(word[:80], names, n=3):
        return f" Did you mean {' or '.join(close)}?"
    return f" Known: {', '.join(names[:20])}." if names else ""


def _expected(name: str, expected: str, value: object) -> Invalid:
    shown = f"{value!r}" if isinstance(value, str) else str(value)
    return Invalid(f"{name or 'The value'} must be {expected}, not {shown[:200]}.")


def _annotated(kind: Any, notes: Sequence[Any]) -> Shape:
    keywords: Schema = {}
    for note in notes:
        keywords |= {"description": note} if isinstance(note, str) else note
    schema, parser = _text(keywords["maxLength"]) if "maxLength" in keywords else shape(kind)
    return Shape(schema | keywords, parser)


def _text(length_max: int) -> Shape:
    def parse_text(value: Any, name: str) -> str:
        if not isinstance(value, str):
            raise _expected(name, "text", value)
        if len(value) > length_max:
            raise Invalid(f"{name} is longer than {length_max:,} characters.")
        if not value.isascii() and value.encode(errors="ignore").decode() != value:
            raise Invalid(f"{name} holds half of a surrogate pair, which is not text.")
        return value

    return Shape({"type": "string"}, parse_text)


def _exactly(schema_type: str, words: str, *types: type) -> Shape:
    def parse_exactly(value: Any, name: str) -> Any:
        if type(value) not in types:  # `isinstance` would take True for an integer
            raise _expected(name, words, value)
        return types[0](value)

    return Shape({"type": schema_type}, parse_exactly)


def _parse_integer(value: Any, name: str) -> int:
    """To JSON Schema, 3.0 is an integer too."""
    whole = type(value) is Decimal and value.adjusted() < 18 and value == value.to_integral()
    if not (whole or type(value) is int):
        raise _expected(name, "a whole number", value)
    return int(value)


def _parse_decimal(value: Any, name: str) -> Decimal:
    if type(value) not in (str, int, Decimal, float):
        raise _expected(name, "a number", value)
    try:
        return parse_number(value)
    except ValueError as error:
        raise Invalid(f"{name}: {error}.") from None


def _parse_date(value: Any, name: str) -> date:
    try:
        return value if type(value) is date else date.fromisoformat(value)
    except (TypeError, ValueError):
        raise _expected(name, "a date such as 2026-12-31", value) from None


def _choice(choices: Sequence[str]) -> Shape:
    def parse_choice(value: Any, name: str) -> Any:
        if value not in choices:
            raise _expected(name, f"one of {', '.join(choices)}", value)
        return value

    return Shape({"type": "string", "enum": list(choices)}, parse_choice)


def _array(item: Shape, build: Callable[[Any], Any]) -> Shape:
    def parse_array(value: Any, name: str) -> Any:
        if not isinstance(value, list):
            raise _expected(name, "a list", value)
        return build(item.parse(each, f"{name}[{index}]") for index, each in enumerate(value))

    return Shape({"type": "array", "items": item.schema}, parse_array)


def _mapping(item: Shape) -> Shape:
    def parse_mapping(value: Any, name: str) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise _expected(name, "an object", value)
        return {
            SCALARS[str].parse(key, name): item.parse(each, f"{name}.{key}")
            for key, each in value.items()
        }

    return Shape({"type": "object", "additionalProperties": item.schema or True}, parse_mapping)


def _dataclass(kind: type[Any]) -> Shape:
    hints = get_type_hints(kind, include_extras=True)
    required = [f.name for f in dataclasses.fields(kind) if _default(f) is dataclasses.MISSING]
    schema, parse_fields = record(hints, required)

    def parse_dataclass(value: Any, name: str) -> Any:
        fields = parse_fields(value, name)
        try:
            return kind(**fields)
        except ValueError as error:
            raise Invalid(f"{name}: {error}.") from None

    return Shape(schema, parse_dataclass)


def _default(field: "dataclasses.Field[Any]") -> object:
    return (
        field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    )


SCALARS: Mapping[Any, Shape] = {
    str: _text(TEXT_CHARACTERS_MAX),
    int: Shape({"type": "integer"}, _parse_integer),
    bool: _exactly("boolean", "true or false", bool),
    float: _exactly("number", "a number", float, int, Decimal),
    Decimal: Shape({"anyOf": [{"type": "string"}, {"type": "number"}]}, _parse_decimal),
    date: Shape({"type": "string", "format": "date"}, _parse_date),
    Any: Shape({}, lambda value, name: value),
}
