"""Images, audio and video in the store: each is a document made from a page that shows it."""
