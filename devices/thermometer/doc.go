// Package thermometer reads temperatures, and with some chips humidity and pressure.
// These drivers go through the Linux kernel's:
//
//	ds18b20   a DS18B20 on a 1-Wire bus; the device is its id, such as 28-0316a2794bff
//	hwmon     a monitoring chip such as an LM75; the device is NAME, NAME/temp2 or NAME/LABEL
//	thermal   a zone of the board itself; the device is its type, or thermal_zone0
//
// The drivers bme280, bmp280 and sht3x each speak to a [Chip] over I2C.
//
// A failing sensor often answers with a plausible number. Each such answer
// that can be recognised is an error that names its cause, never a temperature.
//
// Other 1-Wire families, such as the DS18S20, are not supported. On other systems
// the package builds, and opening says that it needs Linux.
package thermometer
