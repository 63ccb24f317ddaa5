name: Hearth
slug: hearth
version: "0.1.0"
description: Speech to text for Assist, ready as you stop speaking
arch: [aarch64, amd64]
startup: services
# So that Home Assistant discovers it.
host_network: true
# To learn the home's names and sentence triggers, with the Supervisor's token.
homeassistant_api: true
# For custom_sentences.
map:
  - type: homeassistant_config
    read_only: true
backup_exclude: [".cache"]
timeout: 45
options:
  model: small
  language: auto
  commands: true
  names: []
  wyoming_port: 10300
schema:
  model: str
  language: str
  commands: bool
  names: [str]
  wyoming_port: port
