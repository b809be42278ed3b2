from tests.web.conftest import serve, store

__all__ = ["serve", "store"]
