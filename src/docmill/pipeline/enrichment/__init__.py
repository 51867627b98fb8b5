"""The stages that ask a chat or vision model."""
