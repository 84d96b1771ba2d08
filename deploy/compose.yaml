# Set the three secrets in the environment or in deploy/.env. `openssl rand -hex 32` makes one.
services:
  gaussianface:
    build:
      context: ..
      args:
        BUNDLE: ${BUNDLE:-default}
    ports:
      - "${HTTP_PORT:-8000}:8000"
    environment:
      GAUSSIANFACE_API_KEYS: ${GAUSSIANFACE_API_KEYS:?Set it to KEY or KEY:door, with commas between}
      GAUSSIANFACE_ENCRYPTION_KEY: ${GAUSSIANFACE_ENCRYPTION_KEY:?Set it to 32 or more random characters}
      GAUSSIANFACE_DATABASE_URL: postgresql://gaussianface@database/gaussianface
      # Apart from the URL, where some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it to a new password}
      GAUSSIANFACE_PUBLIC_URL: ${GAUSSIANFACE_PUBLIC_URL:-}
      GAUSSIANFACE_OIDC_ISSUER: ${GAUSSIANFACE_OIDC_ISSUER:-}
      GAUSSIANFACE_OIDC_CLIENT_ID: ${GAUSSIANFACE_OIDC_CLIENT_ID:-}
      GAUSSIANFACE_OIDC_CLIENT_SECRET: ${GAUSSIANFACE_OIDC_CLIENT_SECRET:-}
      GAUSSIANFACE_OIDC_ROLES: ${GAUSSIANFACE_OIDC_ROLES:-}
      GAUSSIANFACE_OIDC_COLLECTIONS: ${GAUSSIANFACE_OIDC_COLLECTIONS:-}
      GAUSSIANFACE_OIDC_GROUPS_CLAIM: ${GAUSSIANFACE_OIDC_GROUPS_CLAIM:-}
      GAUSSIANFACE_OIDC_ID_CLAIM: ${GAUSSIANFACE_OIDC_ID_CLAIM:-}
      GAUSSIANFACE_OIDC_SCOPES: ${GAUSSIANFACE_OIDC_SCOPES:-}
      GAUSSIANFACE_SESSION_HOURS: ${GAUSSIANFACE_SESSION_HOURS:-}
      # So that links start with https behind a proxy. With keys set, no address is trusted for more.
      FORWARDED_ALLOW_IPS: "*"
    volumes:
      - data:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    stop_grace_period: 150s
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: gaussianface
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it to a new password}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "gaussianface"]
      interval: 5s
      retries: 12
    restart: unless-stopped

  caddy:
    image: caddy:2
    profiles:
      - https
    ports:
      - "80:80"
      - "443:443"
    environment:
      DOMAIN: ${DOMAIN:-localhost}
      CADDY_TLS: ${CADDY_TLS:-internal}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    restart: unless-stopped

volumes:
  certificates:
  data:
  database:
