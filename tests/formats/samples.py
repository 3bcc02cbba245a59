"""Small documents and archives, made from nothing."""

import gzip
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook

from benchmarks.pdfs import pdf as pdf


def docx(heading, *runs, title=""):
    body = (
        f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>{heading}</w:t></w:r></w:p>'
        f"<w:p>{''.join(f'<w:r><w:t>{run}</w:t></w:r>' for run in runs)}</w:p>"
    )
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
        content = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", content)
        archive.writestr("docProps/core.xml", f"<core><title>{title}</title></core>")
    return file.getvalue()


def xlsx(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := BytesIO())
    return file.getvalue()


def warc(url, body=b"", head="200 OK\r\nContent-Type: text/html", kind="response", day=1, zip=True):
    block = f"HTTP/1.1 {head}\r\n\r\n".encode() + body if kind == "response" else body
    record = (
        (
            f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n"
            f"WARC-Date: 2024-01-{day:02}T00:00:00Z\r\nContent-Length: {len(block)}\r\n\r\n"
        ).encode()
        + block
        + b"\r\n\r\n"
    )
    return gzip.compress(record) if zip else record
