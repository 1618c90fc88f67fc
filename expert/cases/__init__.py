"""Confirmed cases, and what they teach."""
