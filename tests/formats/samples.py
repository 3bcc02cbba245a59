"""Small documents and archives, made from nothing."""

import gzip
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook


def _stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>\nstream\n{content}\nendstream"


def pdf(*pages, title="", link="", bookmark="", encrypted=False):
    """Each page is a list of lines. `link` lies on the first line, `bookmark` on the last page."""
    first = 6
    last = first + 2 * (len(pages) - 1)
    kids = " ".join(f"{number} 0 R" for number in range(first, last + 1, 2))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{'/Outlines<</First 4 0 R>>' if bookmark else ''}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Title({title})/Author(Ada Byron)/ModDate(D:20240229120000Z)>>",
        f"<</Title({bookmark})/Dest[{last} 0 R/Fit]>>",
        f"<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>",
    ]
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    for lines in pages:
        note = f"/Annots[<</Subtype/Link/Rect[70 695 500 712]/A<</S/URI/URI({link})>>>>]"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
            f"/Resources<<{font}>>{note if link and len(objects) < first else ''}>>"
        )
        shown = " ".join(f"({line}) Tj 0 -20 Td" for line in lines)
        objects.append(_stream(f"BT /F 12 Tf 72 700 Td {shown} ET"))
    body, offsets = "%PDF-1.4\n", []
    for number, content in enumerate(objects, 1):
        offsets.append(len(body))
        body += f"{number} 0 obj\n{content}\nendobj\n"
    table = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    lock = "/Encrypt 5 0 R/ID[(a)(a)]" if encrypted else ""
    return (
        f"{body}xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{table}trailer\n"
        f"<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R{lock}>>\nstartxref\n{len(body)}\n%%EOF"
    ).encode()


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
