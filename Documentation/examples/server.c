// SPDX-License-Identifier: GPL-2.0-only
/*
 * server [-n REQUESTS] [-t SECONDS]: answers requests that it makes up, until it has answered so
 * many or has used so much CPU time. It leaks on purpose.
 */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define BODY_SIZE 8192
/* In a real server these functions would be too large to inline. */
#define LARGE __attribute__((noipa))

static LARGE char *read_request(long number)
{
	char *body = malloc(BODY_SIZE);

	if (!body)
		abort();
	memset(body, 'a', BODY_SIZE - 1);
	body[BODY_SIZE - 1] = '\0';
	body[number % 100] = '<';
	return body;
}

static LARGE char *escape_html(const char *text, char *out)
{
	size_t length = strlen(text);

	for (size_t i = 0; i < length; i++) {
		if (text[i] == '<')
			out = stpcpy(out, "&lt;");
		else
			*out++ = text[i];
	}
	return out;
}

static unsigned int add_byte(unsigned int crc, unsigned char byte)
{
	crc ^= byte;
	for (int bit = 0; bit < 8; bit++)
		crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
	return crc;
}

static LARGE unsigned int checksum(const char *start, const char *end)
{
	unsigned int crc = ~0U;

	while (start < end)
		crc = add_byte(crc, *start++);
	return ~crc;
}

static LARGE unsigned int render_page(const char *body)
{
	char *page = malloc(4 * BODY_SIZE);
	unsigned int tag;

	if (!page)
		abort();
	tag = checksum(page, escape_html(body, page));
	free(page);
	return tag;
}

static LARGE unsigned int handle_request(long number)
{
	char *body = read_request(number);
	unsigned int tag;

	if (body[0] == '<')
		return 0;
	tag = render_page(body);
	free(body);
	return tag;
}

int main(int argc, char **argv)
{
	long requests = LONG_MAX, answered = 0;
	double seconds = INFINITY;

	for (int option; (option = getopt(argc, argv, "n:t:")) != -1;) {
		if (option == 'n')
			requests = atol(optarg);
		else if (option == 't')
			seconds = atof(optarg);
		else
			return 2;
	}
	while (answered < requests && (answered % 64 || clock() < seconds * CLOCKS_PER_SEC))
		handle_request(answered++);
	printf("%ld requests\n", answered);
	return 0;
}
