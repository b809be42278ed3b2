"""What the owner's commands do to the store. Each module is named after its command."""
