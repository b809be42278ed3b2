"""Running a spider to its end: a crawl, or the fetch of a few URLs."""
