"""What happens between a request and its response: whose turn it is, where it may connect, what it may carry."""
