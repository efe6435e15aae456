#include "gdb/fetch.h"

#include "base/file.h"
#include "gdb/gdb.h"

struct copy {
	struct copy *next;
	int fd;
	char name[FILE_OWN_PATH_MAX];
	char path[];
};

static struct copy *copies;

/*
 * The path comes from the target, so escape every byte that is special to GDB.
 */
static bool download(struct copy *copy, struct error *err)
{
	AUTO_TEXT struct text quoted = { 0 };

	for (const char *at = copy->path; *at; at++) {
		if ((unsigned char)*at < ' ')
			return error_set(
				err,
				"cannot fetch %s: its name has a control character",
				copy->path);
		if (strchr(" \"'\\", *at))
			text_add(&quoted, "\\");
		text_add_bytes(&quoted, at, 1);
	}
	close_indirect(&copy->fd);
	copy->fd = file_in_memory("", 0, copy->name, err);
	if (copy->fd >= 0 && gdb_capture(NULL, err, "remote get %s %s",
					 text_string(&quoted), copy->name))
		return true;
	close_indirect(&copy->fd);
	copy->fd = -1;
	return error_wrap(err, "cannot fetch %s", copy->path);
}

const char *gdb_fetch(const char *path, bool refresh, struct error *err)
{
	struct copy *copy = copies;

	while (copy && !string_is(copy->path, path))
		copy = copy->next;
	if (!copy) {
		copy = malloc(sizeof(*copy) + strlen(path) + 1);
		if (!copy) {
			error_no_memory(err);
			return NULL;
		}
		*copy = (struct copy){ .next = copies, .fd = -1 };
		memcpy(copy->path, path, strlen(path) + 1);
		copies = copy;
	}
	return (copy->fd >= 0 && !refresh) || download(copy, err) ? copy->name
								  : NULL;
}
