"""Running a page's JavaScript in Chromium, for sources with `render`."""
