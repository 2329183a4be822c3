// SPDX-License-Identifier: GPL-2.0-only
/*
 * With SITE, this is a library whose code is the same but for its frame. Without, it loads those.
 */
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef SITE

void SITE(void)
{
	void *volatile frame[FRAME];

	frame[0] = malloc(10);
	free(frame[0]);
	frame[1] = NULL;
}

#else

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		const char *site = strtok(basename(argv[i]), ".");

		/* The pauses let the recorder publish its rules. */
		for (int call = 0; call < 100; call++) {
			((void (*)(void))dlsym(library, site))();
			usleep(500);
		}
		dlclose(library);
		printf("%s 100 1000 0\n", site);
	}
	return 0;
}

#endif
