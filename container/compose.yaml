# Two servers on one Postgres, behind one port:
#   VICTOR_TOKEN=… POSTGRES_PASSWORD=… VICTOR_MODEL=… docker compose -f container/compose.yaml up
name: victor
services:
  victor:
    build:
      context: ..
      dockerfile: container/Containerfile
      args:
        BASE: ${BASE:-node:24-slim}
    deploy:
      replicas: 2
    init: true
    stop_grace_period: 15s
    restart: unless-stopped
    # The file tools would work on each server's own folder, so the two share one.
    volumes: [data:/data]
    environment:
      VICTOR_TOKEN: ${VICTOR_TOKEN:?Set VICTOR_TOKEN to the token that clients are to send}
      VICTOR_MODEL: ${VICTOR_MODEL:?Set VICTOR_MODEL, such as ollama:qwen3:4b}
      VICTOR_DB: postgres://victor@postgres/victor
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
      VICTOR_BASE_URL:
    env_file:
      - { path: keys.env, required: false }
    extra_hosts: [host.docker.internal:host-gateway]
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    volumes: [postgres:/var/lib/postgresql/data]
    environment:
      POSTGRES_USER: victor
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, victor]
      interval: 2s
      retries: 30

  balancer:
    image: nginx:stable-alpine
    restart: unless-stopped
    ports: ["127.0.0.1:8765:8765"]
    volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf:ro]
    depends_on:
      victor: { condition: service_healthy }

volumes:
  data:
  postgres:
