// SPDX-License-Identifier: GPL-2.0-only
/* With this in LD_PRELOAD, uname() gives the RELEASE and the VERSION of the environment. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

int uname(struct utsname *names)
{
	int result = syscall(SYS_uname, names);

	snprintf(names->release, sizeof(names->release), "%s", getenv("RELEASE"));
	snprintf(names->version, sizeof(names->version), "%s", getenv("VERSION"));
	return result;
}
