"""Socket.IO 5 over Engine.IO 4, in both roles."""
