// A library that shows what it was given, and misbehaves on request.
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ECHO(name, type) \
	type echo_##name(type v) { return v; } \
	void copy_##name(type v, type *out) { *out = v; }
ECHO(bool, bool) ECHO(float, float) ECHO(double, double) ECHO(size, size_t)
ECHO(int, int) ECHO(uint, unsigned) ECHO(long, long) ECHO(ulong, unsigned long)
ECHO(int8, int8_t) ECHO(int16, int16_t) ECHO(int32, int32_t) ECHO(int64, int64_t)
ECHO(uint8, uint8_t) ECHO(uint16, uint16_t) ECHO(uint32, uint32_t) ECHO(uint64, uint64_t)

double weigh(double a, int b, double c, double d) { return 1000 * a + 100 * b + 10 * c + d; }

#ifdef __arm__
typedef float wide;
#else
typedef double wide;
#endif

// More arguments than there are registers, of mixed widths.
const char *mixed(int8_t a, float b, int64_t c, wide d, float e, uint16_t f, const char *g, int h, void *i, int64_t j, bool k, int16_t l) {
	static char text[256];
	snprintf(text, sizeof text, "%d %g %lld %g %g %u %s %d %d %lld %d %d", a, b, (long long)c, d, e, f, g, h, i == NULL, (long long)j, k, l);
	return text;
}

const char *nothing(void) { return NULL; }
double infinite(void) { return 1.0 / 0.0; }
void greet(const char *name, char *out, size_t room) { snprintf(out, room, "hello %s", name); }
void twice(int *n) { *n *= 2; }

int reverse(const uint8_t *in, uint8_t n, uint8_t *out) {
	for (int i = 0; i < n; i++) out[i] = in[n - 1 - i];
	return n;
}

int fill(uint8_t *out, uint32_t *n, uint32_t claim) {
	memset(out, 1, *n);
	*n = claim;
	return 0;
}

struct device { const char *name; pthread_t opener; };

struct device *open_device(const char *name) {
	if (!*name) return NULL;
	struct device *d = malloc(sizeof *d);
	*d = (struct device){name, pthread_self()};
	return d;
}
int open_into(const char *name, struct device **out) { return (*out = open_device(name)) ? 0 : -2; }
const char *name_of(struct device *d) { return d->name; }
bool on_same_thread(struct device *d) { return pthread_equal(d->opener, pthread_self()); }

void overrun(char *out) { memset(out, 'x', 9); }
void segfault(void) { *(volatile int *)8 = 1; }
void aborts(void) { abort(); }
void exits(void) { exit(0); }
void hang(const char *started) {
	fclose(fopen(started, "w"));
	for (;;) pause();
}

static void *crash_soon(void *unused) { usleep(200000); segfault(); return unused; }
void crash_later(void) { pthread_t t; pthread_create(&t, NULL, crash_soon, NULL); }
