"""Tables: `find` claims their lines on a page, and `continued` joins them over pages."""

from docmill.parse.pdf.tables.continued import join_continued
from docmill.parse.pdf.tables.find import claim

__all__ = ["claim", "join_continued"]
