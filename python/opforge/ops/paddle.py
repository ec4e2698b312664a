"""The ops of the domain `paddle`."""

from opforge.ops._functions import expose

DOMAIN = "paddle"
__getattr__, __dir__ = expose(DOMAIN, globals())
