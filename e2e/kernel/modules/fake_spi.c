// SPDX-License-Identifier: GPL-2.0-only
/*
 * SPI bus 0, with its output wired to its input. The kernel's spidev has chip
 * select 0, and another driver has 1. A test watches and plays it through
 * /sys/module/fake_spi/parameters, and unplugs it with rmmod.
 */
#include <linux/module.h>
#include <linux/spi/spi.h>

static int error;
module_param(error, int, 0644);
MODULE_PARM_DESC(error, "The errno that every transfer fails with, or 0");

static char last[96];
module_param_string(last, last, sizeof(last), 0444);
MODULE_PARM_DESC(last, "The mode, speed and first bytes of the latest transfer");

static struct device *parent;
static struct spi_controller *controller;

static int fake_transfer(struct spi_controller *unused, struct spi_device *device, struct spi_transfer *t)
{
	if (error)
		return -error;
	if (!t->tx_buf || !t->rx_buf)
		return -EINVAL;
	memcpy(t->rx_buf, t->tx_buf, t->len);
	kernel_param_lock(THIS_MODULE);
	snprintf(last, sizeof(last), "mode %u at %u Hz: %*ph", device->mode, t->speed_hz, min_t(int, t->len, 16), t->tx_buf);
	kernel_param_unlock(THIS_MODULE);
	return 0;
}

static struct spi_driver other_driver = { .driver.name = "fake_display" };

static int __init fake_init(void)
{
	/* spidev binds only to the names of a few real chips. */
	struct spi_board_info chips[] = {
		{ .modalias = "dh2228fv", .chip_select = 0 },
		{ .modalias = "fake_display", .chip_select = 1 },
	};
	int result = -ENOMEM;

	parent = root_device_register("fake_spi");
	if (IS_ERR(parent))
		return PTR_ERR(parent);
	controller = devm_spi_alloc_master(parent, 0);
	if (!controller)
		goto remove_parent;
	controller->bus_num = 0;
	controller->num_chipselect = ARRAY_SIZE(chips);
	controller->mode_bits = SPI_CPOL | SPI_CPHA;
	controller->min_speed_hz = 10000;
	controller->max_speed_hz = 50000000;
	controller->transfer_one = fake_transfer;
	result = spi_register_driver(&other_driver);
	if (result)
		goto remove_parent;
	result = spi_register_controller(controller);
	if (result)
		goto remove_driver;
	if (spi_new_device(controller, &chips[0]) && spi_new_device(controller, &chips[1]))
		return 0;

	result = -ENODEV;
	spi_unregister_controller(controller);
remove_driver:
	spi_unregister_driver(&other_driver);
remove_parent:
	root_device_unregister(parent);
	return result;
}
module_init(fake_init);

static void __exit fake_exit(void)
{
	spi_unregister_controller(controller);
	spi_unregister_driver(&other_driver);
	root_device_unregister(parent);
}
module_exit(fake_exit);

MODULE_DESCRIPTION("A looped-back SPI bus that a test can play");
MODULE_LICENSE("GPL");
