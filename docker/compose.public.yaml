# For other machines too, with a token:
#   export HINGED_TOKEN=$(openssl rand -hex 32)
#   docker compose -f docker/compose.yaml -f docker/compose.public.yaml up
services:
  hinged:
    ports: !override
      - ${PORT:-8080}:8080
    environment: !override
      HINGED_TOKEN: ${HINGED_TOKEN:?set it to the output of openssl rand -hex 32}
