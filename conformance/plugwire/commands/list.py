"""plugwire list"""

from argparse import Namespace

from plugwire import profiles, spec
from plugwire.commands import testees
from plugwire.engine.case import QUICK_SECONDS
from plugwire.errors import Exit, UsageError


def run(arguments: Namespace) -> Exit:
    own = arguments.profile and testees.profile_of(arguments)
    roles = [arguments.role] if arguments.role else spec.ROLES
    if arguments.folder:
        if not own:
            raise UsageError("--folder needs a profile, as in `plugwire list mcp --folder`")
        print(own.protocol.folder)
        return Exit.FINE
    if not own:
        if not set(roles) <= set(spec.ROLES):
            raise UsageError(f"--role {arguments.role}: it must be plugin or host")
        for profile in profiles.every():
            counts = ", ".join(f"{len(profile.cases([role]))} {role} cases" for role in roles)
            print(f"{profile.name:<12} spec/{profile.pages[0]:<15} {counts}")
        for name in profiles.PUBLISHED:
            print(f"{name:<12} spec/{f'{name}.md':<15} see `plugwire list {name}`")
        if (wanted := arguments.own_profile) and not profiles.exists(wanted):
            print(
                f"{wanted} is the protocol of plugwire.toml; `plugwire list {wanted}` has its cases"
            )
        return Exit.FINE
    if not (cases := own.cases(roles)):
        raise UsageError(f"{own.name} has no cases for a {own.protocol.role_names[roles[0]]}")
    width = max(len(case.id) for case in cases)
    for case in cases:
        marks = ["(driver)"] * bool(case.needs) + ["(slow)"] * (case.waits > QUICK_SECONDS)
        print(f"{case.id:<{width}}  {' '.join([*case.covers, *marks])}")
    return Exit.FINE
