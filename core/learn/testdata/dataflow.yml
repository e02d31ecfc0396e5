name: room
nodes:
  - {id: sensor, kind: temperature}
  - {id: fan, kind: led, config: {line: GPIO17}}
  - {id: led, kind: led, config: {line: GPIO18}}
  - {id: browser, kind: browser}
