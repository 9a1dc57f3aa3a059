"""plugwire list"""

from argparse import Namespace

from plugwire import profiles, spec
from plugwire.engine.case import QUICK_SECONDS
from plugwire.errors import Exit


def run(arguments: Namespace) -> Exit:
    roles = [arguments.role] if arguments.role else spec.ROLES
    if arguments.profile is None:
        for profile in profiles.every():
            counts = ", ".join(f"{len(profile.cases([role]))} {role} cases" for role in roles)
            print(f"{profile.name:<12} spec/{profile.pages[0]:<15} {counts}")
        return Exit.FINE
    cases = profiles.find(arguments.profile).cases(roles)
    width = max(len(case.id) for case in cases)
    for case in cases:
        marks = ["(driver)"] * bool(case.needs) + ["(slow)"] * (case.waits > QUICK_SECONDS)
        print(f"{case.id:<{width}}  {' '.join([*case.covers, *marks])}")
    return Exit.FINE
