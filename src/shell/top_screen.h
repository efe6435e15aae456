/* st_top's full-screen view, drawn with ncurses. */
#pragma once

#include "commands/watch/top.h"

/* Show TOP until the user quits or the program exits. */
bool top_screen_show(struct top *top, struct error *err);
