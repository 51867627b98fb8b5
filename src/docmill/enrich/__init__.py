"""What is added to a document's blocks: topics, summaries, captions and translations."""
