# Remit behind Caddy, which gets and renews the TLS certificate. See docs/deployment.md.
name: remit

services:
  remit:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file:
      - path: keys.env
        required: false
    volumes:
      - data:/data
      - ./remit.toml:/etc/remit.toml:ro
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  proxy:
    image: caddy:2
    environment:
      REMIT_DOMAIN: ${REMIT_DOMAIN:?Set REMIT_DOMAIN to the name that points at this machine}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [remit]
    restart: unless-stopped

volumes:
  data:
  certificates:
