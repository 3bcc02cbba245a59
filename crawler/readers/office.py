"""DOCX and XLSX: ZIP archives of XML, with the same file of properties."""

from datetime import datetime, time
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import mammoth
from defusedxml.ElementTree import fromstring
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from scrapy.http import Response

from crawler.readers.dates import parse_date
from crawler.readers.document import Document, ReadOptions, UnreadableError, real_title
from crawler.readers.html import read_converted
from crawler.readers.language import primary_subtag
from pagestore.text import Font, one_line
from pagestore.urls import normalise

UNPACKED_BYTES = 256 << 20

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_STYLES = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"


def read_docx(response: Response, options: ReadOptions) -> Document:
    properties = _properties(response.body)
    html = mammoth.convert_to_html(
        BytesIO(response.body),
        style_map=_STYLES,
        include_embedded_style_map=False,
        external_file_access=False,
        convert_image=mammoth.images.img_element(lambda image: {}),  # keeps only the alt text
    ).value
    return _described(read_converted(html, response), properties)


def read_xlsx(response: Response, options: ReadOptions) -> Document:
    """Each visible sheet is a heading, and each row a block."""
    properties = _properties(response.body)
    book = CalamineWorkbook.from_filelike(BytesIO(response.body))
    document, lines = Document(response.url), []
    for sheet in book.sheets_metadata:
        if sheet.visible != SheetVisibleEnum.Visible or sheet.typ != SheetTypeEnum.WorkSheet:
            continue
        rows = []
        for row in book.get_sheet_by_name(sheet.name).to_python():
            cells = [_shown(cell) for cell in row if cell != ""]
            document.links += [(cell, "", 0) for cell in cells if _is_url(cell)]
            if line := one_line(" | ".join(cells)):
                rows.append(line)
        if rows:
            lines += [Font.HEADING.mark + one_line(sheet.name), Font.PLAIN.mark + "\n".join(rows)]
    document.text = "\n".join(lines)
    return _described(document, properties)


def _shown(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # the digits that a spreadsheet keeps
    return str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)


def _is_url(cell: str) -> bool:
    return cell.startswith("http") and " " not in cell and normalise(cell) is not None


def _properties(body: bytes) -> dict[str, str]:
    if body.startswith(_COMPOUND_FILE):
        raise UnreadableError("it is encrypted, or in the binary format of Office 2003")
    with ZipFile(BytesIO(body)) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > UNPACKED_BYTES:
            raise UnreadableError(f"it unpacks to more than {UNPACKED_BYTES >> 20} MB")
        if "docProps/core.xml" not in archive.namelist():
            return {}
        core = fromstring(archive.read("docProps/core.xml"))
    return {entry.tag.rpartition("}")[2]: one_line(entry.text or "") for entry in core}


def _described(document: Document, properties: dict[str, str]) -> Document:
    get = properties.get
    document.title = real_title(get("title", "")) or document.title
    document.description = get("description") or get("subject", "")
    document.keywords, document.authors = get("keywords", ""), get("creator", "")
    document.language = primary_subtag(get("language", ""))
    document.date = parse_date(get("modified") or get("created", ""))
    return document
