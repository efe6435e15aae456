#include "base/progress.h"

#include "base/clock.h"

#include <stdio.h>
#include <unistd.h>

enum {
	QUIET_NS = 1000000000,
	REDRAW_NS = 90000000,
	BAR_WIDTH = 30,
};

struct progress progress_start(const char *verb)
{
	return (struct progress){ .verb = verb, .started = clock_now() };
}

void progress_show(struct progress *progress, uint64_t done, uint64_t total)
{
	static const char bar[] = "##############################";
	uint64_t now = clock_now();

	if (now - progress->started < QUIET_NS ||
	    now - progress->shown_at < REDRAW_NS || !isatty(STDERR_FILENO))
		return;

	double share = done < total ? (double)done / (double)total : 1;

	progress->shown_at = now;
	dprintf(STDERR_FILENO, "\r%s [%-*.*s] %3d%%  Ctrl-C ends it\033[K",
		progress->verb, BAR_WIDTH, (int)(share * BAR_WIDTH), bar,
		(int)(share * 100));
}

void progress_fini(struct progress *progress)
{
	if (progress->shown_at)
		dprintf(STDERR_FILENO, "\r\033[K");
	progress->shown_at = 0;
}
