// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thermal zone with the type of a Raspberry Pi's. A test plays it through
 * /sys/module/fake_thermal/parameters.
 */
#include <linux/module.h>
#include <linux/thermal.h>

static int millidegrees = 45000;
module_param(millidegrees, int, 0644);
MODULE_PARM_DESC(millidegrees, "The zone's temperature");

static int error;
module_param(error, int, 0644);
MODULE_PARM_DESC(error, "The errno that a read fails with, or 0");

static struct thermal_zone_device *zone;

static int fake_get_temp(struct thermal_zone_device *unused, int *temp)
{
	*temp = millidegrees;
	return -error;
}

static struct thermal_zone_device_ops fake_ops = {
	.get_temp = fake_get_temp,
};

static int __init fake_init(void)
{
	zone = thermal_zone_device_register("cpu-thermal", 0, 0, NULL, &fake_ops, NULL, 0, 0);
	return PTR_ERR_OR_ZERO(zone);
}
module_init(fake_init);

static void __exit fake_exit(void)
{
	thermal_zone_device_unregister(zone);
}
module_exit(fake_exit);

MODULE_DESCRIPTION("A thermal zone that a test can play");
MODULE_LICENSE("GPL");
