"""Cross-references: what a document's blocks point to, and what can be pointed to in them."""
