# Two nodes on PostgreSQL and RabbitMQ. See docs/operations.md for the three variables that it needs.
name: baton

x-node: &node
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    BATON_DB: postgres://baton@postgres/baton
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a new password}
    BATON_TOKEN: ${BATON_TOKEN:?set it to a new admin token}
    BATON_PUBLIC_URL: ${BATON_PUBLIC_URL:-http://127.0.0.1:8470}
    # A broker's definition reads this as ${secrets.AMQP_URL}.
    BATON_SECRET_AMQP_URL: amqp://baton:${RABBITMQ_PASSWORD:?set it to a new password of letters and digits}@rabbitmq/
  depends_on:
    postgres: {condition: service_healthy}

services:
  baton-1:
    <<: *node
    ports: ["127.0.0.1:8470:8470"]

  baton-2:
    <<: *node
    ports: ["127.0.0.1:8471:8470"]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: baton
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, baton]
      interval: 2s
      retries: 30

  rabbitmq:
    image: rabbitmq:4
    restart: unless-stopped
    # RabbitMQ files its data under the host's name, so that must not change.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: baton
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD}
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    ports: ["127.0.0.1:5672:5672"]

volumes:
  postgres:
  rabbitmq:
