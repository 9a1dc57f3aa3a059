"""Byte streams, HTTP, WebSocket and server-sent events. None of it knows a protocol."""
