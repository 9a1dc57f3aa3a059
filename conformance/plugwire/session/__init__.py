"""The monitor that judges a conversation, and the peer and the proxy that take part in one."""
