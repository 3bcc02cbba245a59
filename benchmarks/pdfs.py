"""PDF files made from nothing, for the sweep and the tests."""


def _stream(content: str) -> str:
    return f"<</Length {len(content)}>>\nstream\n{content}\nendstream"


def pdf(
    *pages: list[str], title: str = "", link: str = "", bookmark: str = "", encrypted: bool = False
) -> bytes:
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
