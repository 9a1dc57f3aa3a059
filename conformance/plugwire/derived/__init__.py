"""Cases for any protocol, made from its protocol.json and its vectors: spec/messages.md."""
