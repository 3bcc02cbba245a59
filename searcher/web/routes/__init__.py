"""Each module here lists its Starlette routes in ROUTES, and is found without registration.

Routes that search are coroutines: a search costs little more than handing it to a thread would.
"""
