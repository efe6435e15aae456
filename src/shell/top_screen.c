#include "shell/top_screen.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "commands/coro/describe.h"
#include "commands/coro/frames.h"
#include "config.h"
#include "inferior/live/proc_status.h"
#include "output/fit_table.h"

#ifdef HAVE_NCURSES

#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/wait.h>

enum { KEY_WAIT_MS = 50, ESCAPE = 27, DELETE = 127 };

static const uint64_t FIRST_INTERVAL_NS = 300 * MILLISECOND;

struct view {
	struct top *top;
	size_t selected, first; /* among the lines of the table or the stack */
	size_t page;		/* how many of those fit */
	struct text stack;	/* of the coroutine that is open, or empty */
	bool is_paused, is_typing, is_over;
};

/*
 * A child that restores the terminal if we end without doing so, even by
 * SIGKILL.
 */
struct keeper {
	pid_t pid;
	int pipe;
};

static struct keeper keeper_start(void)
{
	int ends[2];
	sigset_t all;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return (struct keeper){ -1, -1 };

	struct keeper keeper = { fork(), ends[1] };

	if (keeper.pid == 0) {
		sigfillset(&all);
		sigprocmask(SIG_SETMASK, &all, NULL);
		close(ends[1]);
		if (read(ends[0], &(char){ 0 }, 1) == 0)
			endwin();
		_exit(0);
	}
	close(ends[0]);
	return keeper;
}

static void keeper_stop(struct keeper *keeper)
{
	if (keeper->pid > 0) {
		kill(keeper->pid, SIGKILL);
		waitpid(keeper->pid, NULL, 0);
	}
	close_indirect(&keeper->pipe);
}

static void draw_line(int y, const char *line, size_t size, attr_t look)
{
	mvaddnstr(y, 0, line, (int)size);
	mvchgat(y, 0, -1, look, 0, NULL);
}

/*
 * Draw LINES from row Y on, with HIGHLIGHT among them, and return the next row.
 */
static int draw_lines(int y, const char *lines, attr_t first, size_t highlight)
{
	for (size_t n = 0, size; *lines && y < LINES - 1;
	     lines += size + 1, n++) {
		size = strcspn(lines, "\n");
		draw_line(y++, lines, size,
			  n == highlight ? A_REVERSE
			  : n		 ? A_NORMAL
					 : first);
	}
	return y;
}

static void draw_footer(const struct view *view)
{
	static const char *const sorts[] = { "run", "waited", "id" };
	static const char *const groupings[] = { "coroutine", "handler",
						 "stream" };
	const struct top *top = view->top;
	AUTO_TEXT struct text line = { 0 };
	AUTO_TEXT struct text cut = { 0 };

	if (view->is_typing) {
		text_add_between(&line, "Filter: ", top->search, "_");
	} else if (view->stack.length) {
		text_add(&line, "q back  up/down scroll");
	} else {
		text_printf(
			&line,
			"%sq quit  s sort:%s  g by:%s  p pause  Enter stack  / filter",
			view->is_paused ? "PAUSED  " : "", sorts[top->sort],
			groupings[top->grouping]);
		text_add_between(&line, ":", *top->search ? top->search : NULL,
				 "");
	}
	fit_lines_write(text_string(&line), COLS, &cut);
	draw_line(LINES - 1, text_string(&cut),
		  strcspn(text_string(&cut), "\n"), A_BOLD);
}

static void draw_stack(struct view *view)
{
	AUTO_TEXT struct text cut = { 0 };
	const char *at = view->stack.data;
	size_t skipped = 0;

	for (; skipped < view->selected && strchr(at, '\n') &&
	       strchr(at, '\n')[1];
	     skipped++)
		at = strchr(at, '\n') + 1;
	view->selected = skipped;
	fit_lines_write(at, COLS, &cut);
	draw_lines(0, text_string(&cut), A_NORMAL, SIZE_MAX);
}

static void draw_table(struct view *view)
{
	const struct top *top = view->top;
	AUTO_TEXT struct text text = { 0 };

	top_write_summary(top, COLS, &text);

	int y = draw_lines(0, text_string(&text), A_BOLD, SIZE_MAX) + 1;

	view->page = MAX(LINES - y - 2, 1);
	view->selected = MIN(view->selected, MAX(top->lines.count, 1) - 1);
	view->first = MIN(view->first, view->selected);
	if (view->selected >= view->first + view->page)
		view->first = view->selected - view->page + 1;
	text_clear(&text);
	top_write_table(top, view->first, view->page, COLS, &text);
	draw_lines(y, text_string(&text), A_BOLD,
		   view->selected - view->first + 1);
}

static void draw(struct view *view)
{
	erase();
	if (view->stack.length)
		draw_stack(view);
	else
		draw_table(view);
	draw_footer(view);
	refresh();
}

/* For a group, open its busiest coroutine. */
static void open_stack(struct view *view)
{
	if (view->selected >= view->top->lines.count)
		return;

	const struct coro_row *row =
		&view->top->lines.items[view->selected].busiest->row;

	text_printf(&view->stack, "Coroutine %zu at %#" PRIx64, row->id,
		    row->coro->address);
	describe_identity(row->identity, &view->stack);
	text_add(&view->stack, "\n");
	coro_row_write_state(row, &view->stack);
	text_add(&view->stack, "\n\n");
	frames_write(row->coro->stack, 0, "", &view->stack);
	view->first = view->selected = 0;
}

static void type_into_search(struct view *view, int key)
{
	char *search = view->top->search;
	size_t length = strlen(search);

	if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
		search[length - (length > 0)] = '\0';
	} else if (key >= ' ' && key <= UINT8_MAX &&
		   length + 1 < sizeof(view->top->search)) {
		search[length] = (char)key;
		search[length + 1] = '\0';
	} else if (key == ESCAPE) {
		*search = '\0';
	}
	view->is_typing = key != ESCAPE && key != '\n' && key != KEY_ENTER;
}

static bool move_selection(struct view *view, int key)
{
	size_t step = key == KEY_PPAGE || key == KEY_NPAGE ? view->page : 1;

	if (key == KEY_UP || key == 'k' || key == KEY_PPAGE)
		view->selected -= MIN(view->selected, step);
	else if (key == KEY_DOWN || key == 'j' || key == KEY_NPAGE)
		view->selected += step;
	else
		return false;
	return true;
}

static void press_in_table(struct view *view, int key)
{
	struct top *top = view->top;

	if (key == 's')
		top->sort = (top->sort + 1) % TOP_SORTS;
	else if (key == 'g')
		top->grouping = (top->grouping + 1) % TOP_GROUPINGS;
	else if (key == 'p' || key == ' ')
		view->is_paused = !view->is_paused;
	else if (key == '\n' || key == KEY_ENTER)
		open_stack(view);
	else if (key == ESCAPE)
		*top->search = '\0';
	view->is_typing = key == '/';
	view->is_over = key == 'q';
}

static void press(struct view *view, int key)
{
	if (key == KEY_RESIZE)
		return;
	if (view->is_typing)
		type_into_search(view, key);
	else if (move_selection(view, key))
		return;
	else if (view->stack.length)
		text_clear(&view->stack);
	else
		press_in_table(view, key);
	top_arrange(view->top);
}

/*
 * Ctrl-Z may suspend us only here, where no thread of the program is stopped.
 */
static int wait_for_key(void)
{
	sigset_t suspend;

	sigemptyset(&suspend);
	sigaddset(&suspend, SIGTSTP);
	pthread_sigmask(SIG_UNBLOCK, &suspend, NULL);

	int key = getch();

	pthread_sigmask(SIG_BLOCK, &suspend, NULL);
	return key;
}

static bool follow(struct view *view, struct error *err)
{
	struct top *top = view->top;
	struct watch *watch = &top->watching.watch;
	uint64_t due = top->began + MIN(top->interval_ns, FIRST_INTERVAL_NS);

	/*
	 * A terminal that has hung up gives no more keys, and is no terminal.
	 */
	while (!view->is_over && !interrupt_pending && isatty(STDOUT_FILENO) &&
	       !watch_has_ended(watch)) {
		int key = wait_for_key();
		bool is_due = clock_now() >= due && !view->is_paused &&
			      !view->stack.length;

		if (is_due && !top_refresh(top, err))
			return watch_has_ended(watch) ||
			       !proc_status_state(
				       watch->schedulers.items->tid) ||
			       interrupt_pending;
		if (is_due)
			due = top->began + top->interval_ns;
		if (key != ERR)
			press(view, key);
		if (is_due || key != ERR)
			draw(view);
	}
	return true;
}

bool top_screen_show(struct top *top, struct error *err)
{
	struct request *request = top->watching.request;
	struct view view = { .top = top };
	/*
	 * Keys come from the terminal, even if standard input is something
	 * else.
	 */
	FILE *keys = fopen("/dev/tty", "re");

	setlocale(LC_CTYPE, "");

	SCREEN *screen = newterm(NULL, stdout, keys ?: stdin);

	if (screen) {
		cbreak();
		noecho();
		keypad(stdscr, true);
		set_escdelay(KEY_WAIT_MS);
		timeout(KEY_WAIT_MS);
		curs_set(0);
		draw(&view);

		struct keeper keeper = keeper_start();

		view.is_over = follow(&view, err);
		endwin();
		keeper_stop(&keeper);
		delscreen(screen);
	} else {
		error_set(
			err,
			"this system does not know the terminal \"%s\"; set TERM=xterm, or add --count 1",
			getenv("TERM"));
	}
	if (keys)
		fclose(keys);
	text_fini(&view.stack);
	interrupt_pending = false;
	if (!proc_status_state(top->watching.watch.schedulers.items->tid) ||
	    watch_has_ended(&top->watching.watch))
		text_printf(request->text, "Process %d has exited.\n",
			    request->target->pid);
	return view.is_over;
}

#else

bool top_screen_show(struct top *top, struct error *err)
{
	(void)top;
	return error_usage(
		err,
		"this build has no ncurses, and so no screen; add --count N for tables");
}

#endif
