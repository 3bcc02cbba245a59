from firkin.bridge import FirkinCommand


class Command(FirkinCommand):
    pass
