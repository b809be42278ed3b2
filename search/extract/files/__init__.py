"""Reading the formats other than HTML."""
