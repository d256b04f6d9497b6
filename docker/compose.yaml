# For this machine only, with no token:  docker compose -f docker/compose.yaml up
# compose.public.yaml opens it to others.
name: hinged

services:
  hinged:
    image: hinged
    build:
      context: ..
      dockerfile: docker/Dockerfile
    pull_policy: build
    ports:
      - 127.0.0.1:${PORT:-8080}:8080
    environment:
      # The port above keeps strangers out. A token, if one is set, is demanded all the same.
      HINGED_NO_AUTH: "true"
      HINGED_TOKEN: ${HINGED_TOKEN:-}
      # Without a list, any web page could reach the port through a DNS name of its own.
      HINGED_ALLOW_HOSTS: localhost,hinged
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  data:
