"""How URLs enter the URL table, and which of them have to wait."""
