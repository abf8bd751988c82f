"""Tracer, our own knowledge tracing model."""
