"""What tells docmill to look at an object: listings, file events and queues."""
