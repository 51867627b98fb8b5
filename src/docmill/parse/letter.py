"""How every e-mail opens, whatever its file format."""

from docmill.ir import Document, Element


def opening(subject: str, **headers: str | None) -> Document:
    subject = " ".join(subject.split())
    lines = (f"{name}: {' '.join(text.split())}" for name, text in headers.items() if text)
    elements = [
        Element(kind="heading", text=subject, level=1),
        Element(kind="paragraph", text="\n".join(lines)),
    ]
    return Document(format="email", title=subject, elements=elements)
