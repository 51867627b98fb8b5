"""Purging, replaying and retention: what an operator or a schedule asks for."""
