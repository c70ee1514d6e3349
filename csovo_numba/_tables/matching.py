"""Matching the columns of new rows to those that a model was fitted on."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .adapters import adapter
from .cells import folded
from .frames import column_labels, is_frame
from .raw import Raw, is_keyed
from .schema import Schema

_ALIKE = 0.75  # of two names, by `difflib`; "colour" and "color" have 0.91, and "amount" and "amonut" 0.83


def aligned(raw: Raw, schema: Schema, owner: str) -> Raw:
    """The table with the columns that `owner` was fitted on, in their order. Those that it leaves out may be None.

    Labels that are not text, the schema's `keys`, may change, as the years of a pivot do.
    """
    given = raw.keys
    names = schema.labels
    if raw.by_name and names is None:
        names = tuple(map(str, range(schema.n_features)))
    if names and given and given != names and (raw.by_name or (raw.names and schema.names) or {*given} == {*names}):
        return _by_name(raw, names, schema, owner)
    if raw.shape[1] != schema.n_features:
        raise ValueError(
            f"X has {raw.shape[1]} features, but {owner} is expecting {schema.n_features} features as input."
        )
    return raw


def without_odd_extras(X: Any, schema: Schema) -> Any:
    """A dict in which the fields that the model does not read are shaped like one that it does, whatever they held."""
    if not isinstance(X, Mapping) or not (needed := schema.needed_names) or needed.issuperset(X):
        return X
    like = next((value for key, value in X.items() if str(key) in needed), None)
    return {key: value if str(key) in needed else like for key, value in X.items()}


def _are_records(raw: Raw) -> bool:
    return raw.by_name and not isinstance(raw.original, Mapping)


def _by_name(raw: Raw, names: tuple[str, ...], schema: Schema, owner: str) -> Raw:
    keys = raw.keys or ()
    wanted = {name for name, reader in zip(names, schema.readers) if reader.is_read}
    if len(set(names)) < len(names):
        raise ValueError(f"X is matched by name, but {owner} was fitted on columns that share one; keep their order.")
    if len(set(keys)) < len(keys) and (twice := [name for name in names if name in wanted and keys.count(name) > 1]):
        raise ValueError(f"X has two columns named {twice[0]!r}.")
    if _are_records(raw):
        _refuse_misspelt_fields(raw, names, wanted, schema, owner)
    elif lacking := sorted(wanted.difference(keys)):
        raise ValueError(_lacking(lacking, sorted(set(keys).difference(names)), owner))
    given = dict(zip(keys, raw.all_columns()))
    blank = [None] * raw.shape[0]
    columns = [given.get(name, blank) for name in names]
    return replace(raw, shape=(raw.shape[0], len(names)), matrix=None, columns=columns, labels=names)


def _refuse_misspelt_fields(raw: Raw, names: tuple[str, ...], wanted: set[str], schema: Schema, owner: str) -> None:
    """A record may lack a field, and may have others. But if it does both, one is likely meant as the other."""
    if set(names).issuperset(raw.keys or ()):
        return
    rows = {tuple(record): row for row, record in reversed(list(enumerate(raw.original)))}
    for fields, row in reversed(rows.items()):
        present = set(map(str, fields))
        unknown, lacking = sorted(present.difference(names)), wanted - present
        spelt = {folded(field): field for field in unknown}
        for name in sorted(lacking if unknown else ()):
            is_needed = lacking == wanted or names.index(name) in schema.never_blank
            if alike := difflib.get_close_matches(folded(name), spelt, 1, 0 if is_needed else _ALIKE):
                field = spelt[alike[0]]
                raise ValueError(
                    f"X has the field {field!r} at row {row}, which {owner} does not know, but lacks {name!r}. "
                    f"Correct the name or, if that field is blank, give it as None."
                )


def _lacking(lacking: list[str], unknown: list[str], owner: str) -> str:
    # The phrases after the first line are the ones that scikit-learn's protocol matches.
    message = f"X has no column {lacking[0]!r}, which {owner} was fitted on.\n"
    message += "The feature names should match those that were passed during fit.\n"
    for title, names in (("unseen at fit time", unknown), ("seen at fit time, yet now missing", lacking)):
        if names:
            message += f"Feature names {title}:\n" + "".join(f"- {name}\n" for name in names[:10])
    return message


def with_columns(X: Any, names: Sequence[str] | None) -> Any:
    """X in its own container, with the named columns that it has, in that order, and no others."""
    if names is None or not (is_frame(X) or is_keyed(X)):
        return X
    if isinstance(X, list | tuple):
        return [with_columns(record, names) for record in X]
    labels = {str(label): label for label in (X if isinstance(X, Mapping) else column_labels(X))}
    kept = [labels[name] for name in names if name in labels]
    if not kept or kept == list(labels.values()) or len(set(names)) < len(names):
        return X
    return {label: X[label] for label in kept} if isinstance(X, Mapping) else adapter(X).select(X, kept)
