# docs/deploying.md has the steps. VERTICALS and the secrets stand in the file .env beside this one.
services:
  searchbot:
    build: .
    command: ["run", "${VERTICALS:?Set VERTICALS in .env, as in VERTICALS=news}", "--host", "0.0.0.0", "--port", "8000"]
    env_file: .env
    ports:
      - "127.0.0.1:8000:8000"  # For a reverse proxy on this machine. "8000:8000" opens it to the network.
    volumes:
      - ./verticals:/searchbot/verticals  # The folder and not one file, so that an edit reaches the container.
      - data:/searchbot/data
    init: true
    restart: unless-stopped
    stop_grace_period: 90s

volumes:
  data:
