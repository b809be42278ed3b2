"""Reading a news page: its body, credits, date and paywall, and whether it is an article at all."""
