"""Images, audio and video: those that a page shows, and the files behind them."""
