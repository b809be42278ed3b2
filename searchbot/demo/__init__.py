"""NewsSeeker: three made-up publishers on loopback, and the vertical that crawls them."""
