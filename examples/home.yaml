floors: [Upstairs]
areas:
  - Kitchen
  - {name: Living Room, aliases: [Lounge]}
entities:
  - {name: Aqara Hub, domain: switch}
  - {name: Front Door, domain: lock, aliases: [Main Door]}
