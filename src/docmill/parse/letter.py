"""How every e-mail opens, whatever its file format."""

from email.headerregistry import HeaderRegistry

from docmill.ir import Document, Element

_AS_TEXT = HeaderRegistry(use_default_map=False)


def header_text(written: str) -> str:
    """Addresses are not parsed: the strict syntax refuses, or drops, what people really write."""
    return str(_AS_TEXT("header", " ".join(written.split())))


def opening(subject: str, **headers: str | None) -> Document:
    subject = " ".join(subject.split())
    lines = (f"{name}: {' '.join(text.split())}" for name, text in headers.items() if text)
    elements = [
        Element(kind="heading", text=subject, level=1),
        Element(kind="paragraph", text="\n".join(lines)),
    ]
    return Document(format="email", title=subject, elements=elements)
