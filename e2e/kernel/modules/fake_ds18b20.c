// SPDX-License-Identifier: GPL-2.0-only
/*
 * A 1-Wire bus master with one DS18B20, 28-0316a2794bff, on its wire. The 1-Wire
 * core and w1_therm above it are the kernel's own. A test plays the sensor
 * through /sys/module/fake_ds18b20/parameters.
 */
#include <asm/unaligned.h>
#include <linux/module.h>
#include <linux/w1.h>

#define READ_SCRATCHPAD 0xbe
#define SCRATCHPAD_BYTES 9
#define IDLE_WIRE 0xff
/* The id is chosen so that no byte of it looks like READ_SCRATCHPAD. */
#define FAMILY_AND_SERIAL 0x0316a2794bff28ULL

static u8 scratchpad[SCRATCHPAD_BYTES] = { 0x72, 0x01, 0x4b, 0x46, 0x7f, 0xff, 0x0e, 0x10, 0x57 };
module_param_array(scratchpad, byte, NULL, 0644);
MODULE_PARM_DESC(scratchpad, "The nine bytes that the sensor answers with");

static bool present = true;
module_param(present, bool, 0644);
MODULE_PARM_DESC(present, "Whether the sensor is on the wire");

/* The answer being sent. The 1-Wire core's bus mutex guards both. */
static u8 answer[SCRATCHPAD_BYTES];
static unsigned int sent = SCRATCHPAD_BYTES;

/* Returns 0 for a presence pulse. */
static u8 fake_reset_bus(void *data)
{
	sent = SCRATCHPAD_BYTES;
	return present ? 0 : 1;
}

static void fake_write_byte(void *data, u8 byte)
{
	if (byte != READ_SCRATCHPAD)
		return;

	/* A copy, so that a test's write never tears an answer. */
	kernel_param_lock(THIS_MODULE);
	memcpy(answer, scratchpad, sizeof(answer));
	kernel_param_unlock(THIS_MODULE);
	sent = 0;
}

static u8 fake_read_byte(void *data)
{
	return sent < SCRATCHPAD_BYTES ? answer[sent++] : IDLE_WIRE;
}

/* A sensor with its own power supply never pulls a single bit low. */
static u8 fake_touch_bit(void *data, u8 bit)
{
	return bit;
}

static void fake_search(void *data, struct w1_master *master, u8 type,
			w1_slave_found_callback found)
{
	u8 rom[8];

	if (!present)
		return;
	put_unaligned_le64(FAMILY_AND_SERIAL, rom);
	rom[7] = w1_calc_crc8(rom, 7);
	found(master, get_unaligned_le64(rom));
}

static struct w1_bus_master fake_master = {
	.reset_bus = fake_reset_bus,
	.write_byte = fake_write_byte,
	.read_byte = fake_read_byte,
	.touch_bit = fake_touch_bit,
	.search = fake_search,
};
module_driver(fake_master, w1_add_master_device, w1_remove_master_device);

MODULE_DESCRIPTION("A DS18B20 that a test can play");
MODULE_LICENSE("GPL");
