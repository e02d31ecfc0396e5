# A browser, a phone and ten devices. It is only declared, and never run.
name: house
nodes:
  - {id: browser, kind: browser}
  - {id: phone, kind: adb}
  - {id: planner, kind: planner, config: {model: openai/x}}
  - {id: sensor, kind: temperature, config: {driver: ds18b20}}
  - {id: led, kind: led, config: {line: GPIO17}}
  - {id: pump, kind: relay, config: {line: GPIO27}}
  - {id: door, kind: button, config: {line: GPIO22}}
  - {id: fan, kind: pwm, config: {line: GPIO12}}
  - {id: vent, kind: servo, config: {line: GPIO13}}
  - {id: volts, kind: ads1115}
  - {id: bus, kind: i2c}
  - {id: port, kind: serial, config: {port: /dev/ttyUSB0}}
  - {id: cam, kind: camera, config: {device: /dev/video0}}
