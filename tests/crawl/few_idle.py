"""Imported through SPIDER_MODULES, it lowers the limit on idle connections so that a few hosts reach it."""

from searchbot.middlewares import handler

handler.MAX_KEPT_ALIVE = 5
