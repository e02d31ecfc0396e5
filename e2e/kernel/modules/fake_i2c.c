// SPDX-License-Identifier: GPL-2.0-only
/*
 * I2C bus 1, which unlike i2c-stub speaks plain I2C, and these chips on it:
 *
 *	0x20		a PCF8574 port expander
 *	0x44, 0x45	SHT3x
 *	0x48, 0x49	ADS1115
 *	0x50		a 256-byte EEPROM
 *	0x76, 0x77	BME280 or BMP280
 *
 * The two of a pair measure the same world, so the kernel's driver can read one
 * while AgentKit reads the other. A test plays them through
 * /sys/module/fake_i2c/parameters, and unplugs the adapter with rmmod.
 */
#include <asm/unaligned.h>
#include <linux/crc8.h>
#include <linux/i2c.h>
#include <linux/ktime.h>
#include <linux/module.h>

static int error;
module_param(error, int, 0644);
MODULE_PARM_DESC(error, "The errno that every transfer fails with, or 0");

static bool powered = true;
module_param(powered, bool, 0644);
MODULE_PARM_DESC(powered, "Whether the chips answer; without power they forget their settings");

static bool brownout;
module_param(brownout, bool, 0644);
MODULE_PARM_DESC(brownout, "Whether measuring resets a chip");

static bool noisy;
module_param(noisy, bool, 0644);
MODULE_PARM_DESC(noisy, "Whether each measurement that is read has another wrong bit");

static u8 port = 0xff;
module_param(port, byte, 0644);
MODULE_PARM_DESC(port, "The expander's pins");

static int eeprom_harm;
module_param(eeprom_harm, int, 0444);
MODULE_PARM_DESC(eeprom_harm, "How many empty writes went to the addresses of EEPROMs");

static u8 bosch_id = 0x60;
module_param(bosch_id, byte, 0644);
MODULE_PARM_DESC(bosch_id, "0x60 for a BME280, 0x58 for a BMP280");

static int bosch_raw[3] = { 415148, 519888, 28000 };
module_param_array(bosch_raw, int, NULL, 0644);
MODULE_PARM_DESC(bosch_raw, "The raw pressure, temperature and humidity");

static u16 sht_raw[2] = { 0x6666, 0x8000 };
module_param_array(sht_raw, ushort, NULL, 0644);
MODULE_PARM_DESC(sht_raw, "The raw temperature and humidity");

static int millivolts[4] = { 500, 1250, 2000, 3000 };
module_param_array(millivolts, int, NULL, 0644);
MODULE_PARM_DESC(millivolts, "The ADS1115's inputs");

/* The I2C core's bus lock guards the state of every chip. */

static u8 noise(void)
{
	static unsigned int reads;

	return noisy ? BIT(reads++ % 8) : 0;
}

static struct bosch {
	u8 registers[256], pointer, humidity_sampling;
	ktime_t done; /* 0 unless a forced measurement runs */
} bosch[2];

static void bosch_reset(struct bosch *chip)
{
	/* The example of the BMP280's data sheet. */
	static const int trim[] = { 27504, 26435, -1000, 36477, -10685, 3024, 2855, 140, -7, 15500, -14600, 6000 };
	/* H2 to H6 are 362, 3, 313, 50 and 30. */
	static const u8 humidity_trim[] = { 0x6a, 0x01, 0x03, 0x13, 0x29, 0x03, 0x1e };
	int i;

	memset(chip, 0, sizeof(*chip));
	for (i = 0; i < ARRAY_SIZE(trim); i++)
		put_unaligned_le16(trim[i], &chip->registers[0x88 + 2 * i]);
	chip->registers[0xa1] = 75;
	memcpy(&chip->registers[0xe1], humidity_trim, sizeof(humidity_trim));
	chip->registers[0xf7] = chip->registers[0xfa] = chip->registers[0xfd] = 0x80;
}

static void bosch_measure(struct bosch *chip)
{
	u8 *r = chip->registers;

	put_unaligned_be24((r[0xf4] & 0x1c ? bosch_raw[0] : 0x80000) << 4, &r[0xf7]);
	put_unaligned_be24((r[0xf4] & 0xe0 ? bosch_raw[1] : 0x80000) << 4, &r[0xfa]);
	put_unaligned_be16(chip->humidity_sampling ? bosch_raw[2] : 0x8000, &r[0xfd]);
}

static int bosch_message(struct bosch *chip, struct i2c_msg *m)
{
	u8 *r = chip->registers;
	int i;

	if ((r[0xf4] & 3) == 3) {
		bosch_measure(chip);
	} else if (chip->done && ktime_after(ktime_get(), chip->done)) {
		bosch_measure(chip);
		chip->done = 0;
		r[0xf4] &= ~3;
	}
	r[0xd0] = bosch_id;
	r[0xf3] = chip->done ? BIT(3) : 0;

	if (m->flags & I2C_M_RD) {
		for (i = 0; i < m->len; i++, chip->pointer++)
			m->buf[i] = r[chip->pointer] ^ (chip->pointer == 0xfb ? noise() : 0);
		return 0;
	}
	/* A write is pairs of a register and a value. */
	for (i = 0; i < m->len; i++) {
		if (i % 2 == 0) {
			chip->pointer = m->buf[i];
		} else if (chip->pointer == 0xf2 || chip->pointer == 0xf5) {
			r[chip->pointer] = m->buf[i];
		} else if (chip->pointer == 0xf4) {
			u8 mode = m->buf[i] & 3;

			r[0xf4] = m->buf[i];
			chip->humidity_sampling = r[0xf2] & 7;
			chip->done = mode == 1 || mode == 2 ? ktime_add_ms(ktime_get(), 26) : 0;
			if (brownout && mode)
				bosch_reset(chip);
		}
	}
	return 0;
}

DECLARE_CRC8_TABLE(sht_crc);

static struct sht {
	bool periodic;
	ktime_t done; /* 0 while there is nothing to read */
} sht[2];

static int sht_message(struct sht *chip, struct i2c_msg *m)
{
	u8 answer[6];
	u16 command;
	int i;

	if (m->flags & I2C_M_RD) {
		if (!chip->done || ktime_before(ktime_get(), chip->done))
			return -ENXIO;
		chip->done = 0;
		for (i = 0; i < 2; i++) {
			put_unaligned_be16(sht_raw[i], &answer[3 * i]);
			answer[3 * i + 2] = crc8(sht_crc, &answer[3 * i], 2, 0xff);
		}
		answer[0] ^= noise();
		memset(m->buf, 0xff, m->len);
		memcpy(m->buf, answer, min_t(size_t, m->len, sizeof(answer)));
		return 0;
	}
	if (m->len < 2)
		return 0;
	command = get_unaligned_be16(m->buf);
	if (command == 0x3093)
		chip->periodic = false;
	else if (chip->periodic)
		return -EREMOTEIO;
	else if (command == 0x2130)
		chip->periodic = true;
	else if (command == 0x2400)
		chip->done = brownout ? 0 : ktime_add_ms(ktime_get(), 13);
	else if (command >> 8 == 0xe1) /* The kernel's driver reads the alert limits. */
		chip->done = ktime_get();
	return 0;
}

#define ADS_START BIT(15)
#define ADS_SINGLE_SHOT BIT(8)

static struct ads {
	u16 registers[4];
	u16 converting; /* the config at the start of the conversion */
	u8 pointer;
	ktime_t done; /* 0 unless a single conversion runs */
} ads[2];

static void ads_reset(struct ads *chip)
{
	*chip = (struct ads){ .registers = { 0, 0x0583, 0x8000, 0x7fff } };
}

static s16 ads_convert(u16 config)
{
	static const int full_scale[] = { 6144, 4096, 2048, 1024, 512, 256, 256, 256 };
	static const int pairs[][2] = { { 0, 1 }, { 0, 3 }, { 1, 3 }, { 2, 3 } };
	int mux = config >> 12 & 7;
	int input = mux < 4 ? millivolts[pairs[mux][0]] - millivolts[pairs[mux][1]] : millivolts[mux - 4];

	return clamp(input * 32768 / full_scale[config >> 9 & 7], -32768, 32767);
}

static int ads_message(struct ads *chip, struct i2c_msg *m)
{
	static const int rates[] = { 8, 16, 32, 64, 128, 250, 475, 860 };
	u16 *r = chip->registers;
	u16 word;

	if (!(r[1] & ADS_SINGLE_SHOT)) {
		r[0] = ads_convert(r[1]);
	} else if (chip->done && ktime_after(ktime_get(), chip->done)) {
		r[0] = ads_convert(chip->converting);
		chip->done = 0;
	}

	if (m->flags & I2C_M_RD) {
		word = r[chip->pointer];
		if (chip->pointer == 0)
			word ^= noise();
		if (chip->pointer == 1 && word & ADS_SINGLE_SHOT && !chip->done)
			word |= ADS_START;
		if (m->len != 2)
			return -EIO;
		put_unaligned_be16(word, m->buf);
		return 0;
	}
	if (m->len > 0)
		chip->pointer = m->buf[0] & 3;
	if (m->len != 3 || chip->pointer == 0)
		return 0;
	word = get_unaligned_be16(&m->buf[1]);
	r[chip->pointer] = chip->pointer == 1 ? word & ~ADS_START : word;
	/* A start during a conversion is ignored. */
	if (chip->pointer == 1 && word & ADS_START && word & ADS_SINGLE_SHOT && !chip->done) {
		chip->converting = word;
		/* Its clock is as slow as the data sheet allows. */
		chip->done = ktime_add_us(ktime_get(), 1100000 / rates[word >> 5 & 7]);
		if (brownout)
			ads_reset(chip);
	}
	return 0;
}

static int eeprom_message(struct i2c_msg *m)
{
	static u8 memory[256], pointer;
	int i;

	for (i = 0; i < m->len; i++) {
		if (m->flags & I2C_M_RD)
			m->buf[i] = memory[pointer++];
		else if (i == 0)
			pointer = m->buf[0];
		else
			memory[pointer++] = m->buf[i];
	}
	return 0;
}

static void reset_chips(void)
{
	int i;

	for (i = 0; i < 2; i++) {
		bosch_reset(&bosch[i]);
		ads_reset(&ads[i]);
		sht[i] = (struct sht){};
	}
	port = 0xff;
}

static int message(struct i2c_msg *m)
{
	if (m->len == 0 && ((m->addr & 0x78) == 0x30 || (m->addr & 0x70) == 0x50))
		eeprom_harm++;

	switch (m->addr) {
	case 0x20:
		if (m->flags & I2C_M_RD)
			memset(m->buf, port, m->len);
		else if (m->len > 0)
			port = m->buf[m->len - 1];
		return 0;
	case 0x44 ... 0x45:
		return sht_message(&sht[m->addr & 1], m);
	case 0x48 ... 0x49:
		return ads_message(&ads[m->addr & 1], m);
	case 0x50:
		return eeprom_message(m);
	case 0x76 ... 0x77:
		return bosch_message(&bosch[m->addr & 1], m);
	}
	return -ENXIO;
}

static int fake_transfer(struct i2c_adapter *adapter, struct i2c_msg *messages, int count)
{
	int i, result = -READ_ONCE(error);

	if (!powered) {
		reset_chips();
		return -EREMOTEIO; /* as on a Raspberry Pi */
	}
	/* So that a test's write never tears a measurement. */
	kernel_param_lock(THIS_MODULE);
	for (i = 0; i < count && !result; i++)
		result = message(&messages[i]);
	kernel_param_unlock(THIS_MODULE);
	return result ?: count;
}

static u32 fake_functionality(struct i2c_adapter *adapter)
{
	return I2C_FUNC_I2C | I2C_FUNC_SMBUS_EMUL;
}

static const struct i2c_algorithm fake_algorithm = {
	.master_xfer = fake_transfer,
	.functionality = fake_functionality,
};

/* It has no owner, so that rmmod works while it is in use, as pulling a plug does. */
static struct i2c_adapter fake_adapter = {
	.algo = &fake_algorithm,
	.name = "fake_i2c",
	.nr = 1,
};

static int fake_add(struct i2c_adapter *adapter)
{
	crc8_populate_msb(sht_crc, 0x31);
	reset_chips();
	return i2c_add_numbered_adapter(adapter);
}
module_driver(fake_adapter, fake_add, i2c_del_adapter);

MODULE_DESCRIPTION("An I2C bus with chips that a test can play");
MODULE_LICENSE("GPL");
