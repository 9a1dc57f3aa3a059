"""A plugin under test."""

from plugwire.bindings.socketio.as_host import Plugin
from plugwire.profiles.codehydra.messages import command


class CommandPlugin(Plugin):
    auth_rule = "CH-AUTH"
    polling_rule = "CH-TRANSPORT"
    other_probe = command("plugwire.other", ["one"])
