// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two PWM chips with the device names of a Pi 5's: the header's and the fan's. A
 * test plays them through /sys/module/fake_pwm/parameters, and unplugs one by
 * unbinding it from the platform driver fake_pwm. Like a real chip, a channel
 * runs on until it is told otherwise.
 */
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pwm.h>

#define CHANNELS 4
#define HEADER "1f00098000.pwm"
#define FAN "1f0009c000.pwm"
#define FAN_CHANNEL 3
#define SHORTEST_PERIOD 1000

static unsigned long high[CHANNELS], period[CHANNELS];
module_param_array(high, ulong, NULL, 0444);
MODULE_PARM_DESC(high, "The nanoseconds that each of the header's lines is high in a period");
module_param_array(period, ulong, NULL, 0444);
MODULE_PARM_DESC(period, "The period of each in nanoseconds, or 0 while it is off");

static int error;
module_param(error, int, 0644);
MODULE_PARM_DESC(error, "The errno that a change fails with, or 0");

static bool is_header(struct device *dev)
{
	return !strcmp(dev_name(dev), HEADER);
}

static int fake_request(struct pwm_chip *chip, struct pwm_device *pwm)
{
	return !is_header(chip->dev) && pwm->hwpwm == FAN_CHANNEL ? -EBUSY : 0;
}

static int fake_apply(struct pwm_chip *chip, struct pwm_device *pwm, const struct pwm_state *state)
{
	bool inversed = state->polarity == PWM_POLARITY_INVERSED;

	if (error)
		return -error;
	if (state->period < SHORTEST_PERIOD)
		return -EINVAL;
	if (is_header(chip->dev)) {
		period[pwm->hwpwm] = state->enabled ? state->period : 0;
		high[pwm->hwpwm] = !state->enabled ? 0 : inversed ? state->period - state->duty_cycle : state->duty_cycle;
	}
	return 0;
}

static const struct pwm_ops fake_ops = {
	.request = fake_request,
	.apply = fake_apply,
	.owner = THIS_MODULE,
};

static int fake_probe(struct platform_device *device)
{
	struct pwm_chip *chip = devm_kzalloc(&device->dev, sizeof(*chip), GFP_KERNEL);

	if (!chip)
		return -ENOMEM;
	if (is_header(&device->dev)) {
		memset(high, 0, sizeof(high));
		memset(period, 0, sizeof(period));
	}
	chip->dev = &device->dev;
	chip->ops = &fake_ops;
	chip->npwm = CHANNELS;
	return devm_pwmchip_add(&device->dev, chip);
}

static const struct platform_device_id fake_ids[] = { { HEADER }, { FAN }, {} };

static struct platform_driver fake_driver = {
	.driver.name = "fake_pwm",
	.id_table = fake_ids,
	.probe = fake_probe,
};

/* It has no exit, so it cannot be unloaded. */
static int __init fake_init(void)
{
	return platform_driver_register(&fake_driver) ?:
		PTR_ERR_OR_ZERO(platform_device_register_simple(FAN, PLATFORM_DEVID_NONE, NULL, 0)) ?:
		PTR_ERR_OR_ZERO(platform_device_register_simple(HEADER, PLATFORM_DEVID_NONE, NULL, 0));
}
module_init(fake_init);

MODULE_DESCRIPTION("PWM chips that a test can watch and unplug");
MODULE_LICENSE("GPL");
