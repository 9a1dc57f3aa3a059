"""A legal plugin unlike ours: urllib, real time, no role, a new connection for each poll.

With "prefer" its wait is in the header. With "short" it asks for no wait, and sleeps.
"""

import http.client
import json
import os
import sys
import time
import urllib.parse
import urllib.request
from pathlib import Path

IS_SHORT = sys.argv[1] == "short"
NAME = urllib.parse.quote(Path(os.environ["PLUGWIRE_WORKSPACE"]).name)
URL = f"http://localhost:{os.environ['WORMHOLE_PORT']}/project/messages/{NAME}"
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

while True:
    request = urllib.request.Request(URL, headers={"Prefer": f"wait={0 if IS_SHORT else 20}"})
    try:
        with direct.open(request, timeout=25) as response:
            has_failed = not isinstance(json.load(response), list)
    except (OSError, ValueError, http.client.HTTPException):
        has_failed = True
    time.sleep(1 if has_failed else 0.3 * IS_SHORT)
