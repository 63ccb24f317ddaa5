name: Hearth
slug: hearth
version: "0.1.0"
description: Speech to text for Assist, ready as you stop speaking
arch: [amd64]
startup: services
# So that Home Assistant discovers it.
host_network: true
backup_exclude: [".cache"]
timeout: 45
options:
  model: small
  language: auto
  names: []
  wyoming_port: 10300
schema:
  model: str
  language: str
  names: [str]
  wyoming_port: port
