# docs/deploying.md has the steps. For other extras: docker build --build-arg EXTRAS=tantivy,opensearch .
FROM python:3.11-slim-bookworm
ARG EXTRAS=tantivy

COPY pyproject.toml requirements.txt README.md LICENSE /src/
COPY search /src/search
COPY searchbot /src/searchbot
RUN pip install --no-cache-dir --constraint /src/requirements.txt "/src[$EXTRAS]" \
    && useradd --create-home --uid 1000 searchbot \
    && install --directory --owner searchbot /searchbot /searchbot/verticals /searchbot/data

USER searchbot
WORKDIR /searchbot
VOLUME /searchbot/data
EXPOSE 8000
HEALTHCHECK --interval=1m --timeout=20s --start-period=1m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["searchbot"]
CMD ["--help"]
