"""The `websocket` binding of spec/websocket.md: one JSON envelope in each message."""
