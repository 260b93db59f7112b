name: holdfast

x-image: &image
  build: ../..

x-node: &node
  <<: *image
  restart: unless-stopped
  stop_grace_period: 330s # longer than a drain
  volumes:
    - state:/home/holdfast/.holdfast
    - certs:/etc/holdfast/certs:ro
    - ./holdfast.yaml:/etc/holdfast/holdfast.yaml:ro
  healthcheck:
    test: [CMD, curl, -fsS, --noproxy, "*", -o, /dev/null, "http://127.0.0.1:18800/readyz"]
    interval: 2s
    start_period: 30s
  depends_on:
    certs: {condition: service_completed_successfully}
    postgres: {condition: service_started}
    etcd: {condition: service_started}

x-environment: &environment
  HOLDFAST_CONFIG: /etc/holdfast/holdfast.yaml
  DATABASE_URL: postgres://holdfast:${POSTGRES_PASSWORD:?see README.md}@postgres/holdfast?sslmode=disable
  ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:?see README.md}

services:
  node1:
    <<: *node
    environment: {<<: *environment, NODE: node1}
  node2:
    <<: *node
    environment: {<<: *environment, NODE: node2}
  node3:
    <<: *node
    environment: {<<: *environment, NODE: node3}

  # A new volume takes its owner from the folder that it is first mounted on, and this one is the nodes' user's.
  certs:
    <<: *image
    volumes: ["certs:/home/holdfast/.holdfast"]
    entrypoint: [sh, -ec, "for node in node1 node2 node3; do holdfast cluster certs .holdfast $$node; done"]

  balancer:
    image: traefik:v3.7
    restart: unless-stopped
    command: ["--entrypoints.api.address=:18800", --providers.file.filename=/etc/balancer.yaml]
    volumes: ["./balancer.yaml:/etc/balancer.yaml:ro"]
    ports: ["127.0.0.1:18800:18800"]

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: holdfast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql"]

  etcd:
    build:
      dockerfile_inline: |
        FROM debian:bookworm-slim
        RUN apt-get update && apt-get install -y --no-install-recommends etcd-server && rm -rf /var/lib/apt/lists/*
    restart: unless-stopped
    command: [etcd, --data-dir=/data/etcd, "--listen-client-urls=http://0.0.0.0:2379", "--advertise-client-urls=http://etcd:2379"]
    volumes: ["etcd:/data"]

volumes:
  state:
  certs:
  postgres:
  etcd:
