"""`firkin`, with a resolver of its own: NAME-N.test is 127.0.1.N."""

import re
import sys
from ipaddress import ip_address

from crawler import addresses
from firkin.cli import main


async def look_up(host):
    named = re.fullmatch(r"\w+-(\d+)\.test", host)
    return [ip_address(f"127.0.1.{named[1]}" if named else host)]


addresses.look_up = look_up
sys.exit(main())
