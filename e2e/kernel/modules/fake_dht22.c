// SPDX-License-Identifier: GPL-2.0-only
/*
 * A GPIO line with a DHT22 on it, which answers pulse by pulse. The dht11 driver
 * above it is the kernel's own. A test plays the sensor through
 * /sys/module/fake_dht22/parameters.
 */
#include <asm/unaligned.h>
#include <linux/delay.h>
#include <linux/gpio/driver.h>
#include <linux/gpio/machine.h>
#include <linux/hrtimer.h>
#include <linux/irq.h>
#include <linux/module.h>
#include <linux/platform_device.h>

static int tenths[2] = { 652, -101 };
module_param_array(tenths, int, NULL, 0644);
MODULE_PARM_DESC(tenths, "Tenths of a percent of humidity, and of a degree");

static int garble;
module_param(garble, int, 0644);
MODULE_PARM_DESC(garble, "How many of the next answers have a bad checksum");

static bool present = true;
module_param(present, bool, 0644);
MODULE_PARM_DESC(present, "Whether the sensor is on the wire");

static int irq, level = 1;
static struct hrtimer timer;
static struct platform_device *sensor;

static void hold(int new_level, int microseconds)
{
	level = new_level;
	generic_handle_irq(irq);
	udelay(microseconds);
}

/* It spins for the whole answer, because an emulated timer would be late for each pulse. */
static enum hrtimer_restart answer(struct hrtimer *unused)
{
	u8 data[5];
	int bit;

	put_unaligned_be16(tenths[0], &data[0]);
	put_unaligned_be16(abs(tenths[1]) | (tenths[1] < 0 ? 0x8000 : 0), &data[2]);
	data[4] = data[0] + data[1] + data[2] + data[3];
	if (garble > 0) {
		garble--;
		data[4]++;
	}
	hold(1, 80);
	for (bit = 0; bit < 40; bit++) {
		hold(0, 50);
		hold(1, data[bit / 8] & 0x80 >> bit % 8 ? 70 : 24);
	}
	hold(0, 50);
	hold(1, 0);
	return HRTIMER_NORESTART;
}

/* The driver asks for the interrupt once it has sent its start pulse. */
static unsigned int fake_listen(struct irq_data *data)
{
	if (present)
		hrtimer_start(&timer, ms_to_ktime(1), HRTIMER_MODE_REL_HARD);
	return 0;
}

static void fake_ignore(struct irq_data *data) {}
static int fake_get(struct gpio_chip *chip, unsigned int offset) { return level; }
static void fake_set(struct gpio_chip *chip, unsigned int offset, int value) {}
static int fake_input(struct gpio_chip *chip, unsigned int offset) { return 0; }
static int fake_output(struct gpio_chip *chip, unsigned int offset, int value) { return 0; }
static int fake_to_irq(struct gpio_chip *chip, unsigned int offset) { return irq; }

static struct irq_chip fake_irq_chip = {
	.name = "fake_dht22",
	.irq_startup = fake_listen,
	.irq_shutdown = fake_ignore,
};

static struct gpio_chip fake_gpio_chip = {
	.label = "fake_dht22",
	.base = -1,
	.ngpio = 1,
	.get = fake_get,
	.set = fake_set,
	.direction_input = fake_input,
	.direction_output = fake_output,
	.to_irq = fake_to_irq,
};

static struct gpiod_lookup_table wiring = {
	.dev_id = "dht11",
	.table = { GPIO_LOOKUP("fake_dht22", 0, NULL, GPIO_ACTIVE_HIGH), {} },
};

/* There is no way to unload it, and a failure here fails the test's whole machine. */
static int __init fake_init(void)
{
	int result;

	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	timer.function = answer;
	irq = irq_alloc_desc(NUMA_NO_NODE);
	if (irq < 0)
		return irq;
	irq_set_chip_and_handler(irq, &fake_irq_chip, handle_simple_irq);
	irq_clear_status_flags(irq, IRQ_NOREQUEST);
	result = gpiochip_add_data(&fake_gpio_chip, NULL);
	if (result)
		return result;
	gpiod_add_lookup_table(&wiring);
	sensor = platform_device_register_simple("dht11", PLATFORM_DEVID_NONE, NULL, 0);
	return PTR_ERR_OR_ZERO(sensor);
}
module_init(fake_init);

MODULE_DESCRIPTION("A DHT22 that a test can play");
MODULE_LICENSE("GPL");
