# The service, a broker and the door. Set the variables in the environment or in deploy/door/.env.
# `openssl rand -hex 32` makes a secret. docs/guides/door.md has the steps.
services:
  gaussianface:
    build: ../..
    ports:
      - "8000:8000"
    environment:
      GAUSSIANFACE_API_KEYS: ${ADMIN_KEY:?Set it to a new secret}
      GAUSSIANFACE_ENCRYPTION_KEY: ${GAUSSIANFACE_ENCRYPTION_KEY:?Set it to 32 or more random characters}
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

  broker:
    image: eclipse-mosquitto:2.0
    user: mosquitto
    ports:
      - "1883:1883"
    environment:
      PASSWORDS: |
        door:${MQTT_DOOR_PASSWORD:?Set it to a new secret}
        reader:${MQTT_READER_PASSWORD:?Set it to a new secret}
        homeassistant:${MQTT_LOCK_PASSWORD:?Set it to a new secret}
        devices:${MQTT_DEVICES_PASSWORD:-}
    entrypoint:
      - sh
      - -ec
      - |
        umask 077
        printf %s "$$PASSWORDS" | grep -v ':$$' > /tmp/passwords
        mosquitto_passwd -U /tmp/passwords
        exec mosquitto -c /mosquitto/config/mosquitto.conf
    volumes:
      - ./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - ./access-rules:/mosquitto/config/access-rules:ro
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    restart: unless-stopped

  door:
    build: ../..
    command: ["door", "/etc/gaussianface/door.toml"]
    environment:
      CAMERA: ${CAMERA:?Set it to the address of the stream}
      DOOR_KEY: ${DOOR_KEY:-} # A named key that takes no photo. The service makes it.
      EVENT_SECRET: ${EVENT_SECRET:?Set it to a new secret}
      MQTT_PASSWORD: ${MQTT_DOOR_PASSWORD}
    volumes:
      - ./door.toml:/etc/gaussianface/door.toml:ro
      - door-state:/data
    # For OSDP on this machine's own ports. 20 is the group dialout on Debian.
    # devices: [/dev/ttyUSB0, /dev/ttyUSB1]
    # group_add: ["20"]
    healthcheck:
      disable: true # The image's check is for the service. Watch the door's `status` topic.
    read_only: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    restart: unless-stopped
    depends_on:
      - gaussianface
      - broker

volumes:
  data:
  door-state:
