"""`croissant.json`: a release's files and tables in MLCommons Croissant 1.0."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reasonav.core.schemas import to_json
from reasonav.release.contents import Columns, Contents, Table
from reasonav.release.features import type_of
from reasonav.release.manifest import Archive, Entry

Node = dict[str, Any]

_TERMS = (
    "citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath key "
    "md5 parentField path recordSet references regex repeated replace samplingRate separator source subField "
    "transform equivalentProperty"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_TYPES = {"string": "sc:Text", "integer": "sc:Integer", "number": "sc:Float", "boolean": "sc:Boolean"}
_PARQUET = "application/x-parquet"


def croissant(
    contents: Contents,
    archives: Sequence[Archive],
    parquet: Mapping[tuple[str, str], Sequence[Entry]],
    digest: str,
) -> bytes:
    """Addresses are relative, and there is no date, so that the same data give the same bytes."""
    title = contents.card_data.get("pretty_name", contents.kind)
    files = [_file(archive, "application/x-tar") for archive in archives]
    files += [_file(entry, _PARQUET) for entries in parquet.values() for entry in entries]
    record_sets = []
    for name, tables in _alike(contents).items():
        paths = [entry.path for table in tables for entry in parquet[table.name, table.split]]
        source = f"{name}-files"
        files.append({"@type": "cr:FileSet", "@id": source, "encodingFormat": _PARQUET, "includes": paths})
        fields = list(_fields(name, source, tables[0].columns))
        record_sets.append({"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields})
    paragraphs = (" ".join(text.split()) for text in contents.card.split("\n\n"))
    document = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": title,
        "description": next((text for text in paragraphs if text[:1].isalpha()), title),
        "identifier": f"sha256:{digest}",
        **({"license": contents.license} if contents.license else {}),
        "keywords": contents.card_data.get("tags", []),
        "distribution": files,
        "recordSet": record_sets,
    }
    return to_json(document, indent=2)


def _file(file: Archive | Entry, media_type: str) -> Node:
    return {
        "@type": "cr:FileObject",
        "@id": file.path,
        "contentUrl": file.path,
        "contentSize": f"{file.size} B",
        "encodingFormat": media_type,
        "sha256": file.sha256,
    }


def _alike(contents: Contents) -> dict[str, list[Table]]:
    """The tables of each record set: those of one split and the same columns, named for their config."""
    sets = {}
    rest = list(contents.tables)
    while rest:
        first = rest[0]
        tables = [table for table in rest if (table.split, table.columns) == (first.split, first.columns)]
        names = {table.name for table in tables}
        rest = [table for table in rest if not (table.name in names and table.split == first.split)]
        config = next((name for name, held in contents.configs.items() if set(held) == names), first.name)
        sets[f"{config}_{first.split}"] = tables
    return sets


def _fields(record_set: str, file_set: str, columns: Columns) -> Iterator[Node]:
    def field(name: str, column: str, schema: Mapping[str, Any], inside: str = "") -> Node:
        node: Node = {"@type": "cr:Field", "@id": name, "name": name}
        if "description" in schema:
            node["description"] = schema["description"]
        if type_of(schema) == "array":
            node["repeated"] = True
        while type_of(schema) == "array":
            schema = schema["items"]
        if type_of(schema) == "object":
            parts = schema["properties"].items()
            within = f"{inside}." if inside else ""
            return node | {"subField": [field(f"{name}/{k}", column, part, within + k) for k, part in parts]}
        source = {"fileSet": {"@id": file_set}, "extract": {"column": column}}
        source |= {"transform": {"jsonPath": inside}} if inside else {}
        return node | {"dataType": _TYPES[type_of(schema)], "source": source}

    for name, schema in columns.schema["properties"].items():
        yield field(f"{record_set}/{name}", name, schema)
    for name, kind in columns.media.items():
        about = f"The {kind}'s path, once the tars are unpacked. The column's `bytes` hold the same file."
        yield field(f"{record_set}/{name}", name, {"type": "string", "description": about}, "path")
