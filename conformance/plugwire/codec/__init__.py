"""The codec role: a protocol's vectors, sent through the line protocol of spec/codec.md."""
