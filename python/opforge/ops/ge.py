"""The ops of the domain `ge`."""

from opforge.ops._functions import expose

DOMAIN = "ge"
__getattr__, __dir__ = expose(DOMAIN, globals())
