"""WebSub (https://www.w3.org/TR/websub/). A crawl finds the hubs, the server subscribes, and a push queues the feed."""
