#include "gdb/palette.h"

#include "gdb/dialect.h"
#include "gdb/gdb.h"
#include "gdb/settings.h"

#include <stdio.h>

/* In batch mode, under `pipe` and in a script's capture, there is no width. */
unsigned gdb_terminal_width(void)
{
	return isatty(STDOUT_FILENO) && !gdb_dialect_is_logging() &&
			       !string_is(getenv("TERM") ?: "dumb", "dumb")
		       ? gdb_setting_limit("width")
		       : 0;
}

/* The index in NAMES of the value of `style STYLE PART`, or -1. */
static int read_part(const char *style, const char *part,
		     const char *const *names)
{
	AUTO_TEXT struct text setting = { 0 };
	AUTO_TEXT struct text value = { 0 };

	text_printf(&setting, "style %s %s", style, part);
	gdb_setting(text_string(&setting), &value, IGNORE_ERROR);
	for (int i = 0; names[i]; i++)
		if (string_is(value.data, names[i]))
			return i;
	return -1;
}

static void read_style(const char *style, char *out, size_t size)
{
	static const char *const colours[] = { "black",	 "red",	  "green",
					       "yellow", "blue",  "magenta",
					       "cyan",	 "white", NULL };
	static const char *const intensities[] = { "bold", "dim", NULL };
	int colour = read_part(style, "foreground", colours);
	int background = read_part(style, "background", colours);
	int intensity = read_part(style, "intensity", intensities);

	if (colour >= 0 || background >= 0 || intensity >= 0)
		snprintf(out, size, "\033[3%c;4%c;%sm",
			 colour < 0 ? '9' : '0' + colour,
			 background < 0 ? '9' : '0' + background,
			 intensity < 0 ? "22"
			 : intensity   ? "2"
				       : "1");
}

struct palette gdb_palette(void)
{
	static const char *const names[STYLES] = { "address", "function",
						   "filename", "title",
						   "highlight" };
	struct palette palette = { 0 };

	if (gdb_terminal_width() && gdb_setting_is("style enabled", "on"))
		for (enum style style = 0; style < STYLES; style++)
			read_style(names[style], palette.starts[style],
				   sizeof(palette.starts[style]));
	return palette;
}
