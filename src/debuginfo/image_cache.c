/* The images that stay loaded from one command to the next. See image.h. */
#include "debuginfo/image.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

enum {
	IDLE_IMAGES_MAX = 128 /* each costs GDB a descriptor */
};

static struct image *loaded; /* newest first */

/* Guards changes to that list, since any thread may mark all incomplete. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_mutex_t lookup_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void image_lock(void)
{
	pthread_mutex_lock(&lookup_lock);
}

void image_unlock(void)
{
	pthread_mutex_unlock(&lookup_lock);
}

static void set_link(struct image **link, struct image *image)
{
	pthread_mutex_lock(&list_lock);
	*link = image;
	pthread_mutex_unlock(&list_lock);
}

void image_mark_incomplete(struct image *image)
{
	image->incomplete = true;
	no_memory_note();
}

void image_mark_all_incomplete(void)
{
	pthread_mutex_lock(&list_lock);
	for (struct image *image = loaded; image; image = image->next)
		image->incomplete = true;
	pthread_mutex_unlock(&list_lock);
	no_memory_note();
}

/* Identify a file by its inode: a stripped copy has the same build ID. */
static bool same_contents(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
	       a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
	       a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Free the idle images that are incomplete, from STALE_PATH, or past KEEP. */
static void evict(size_t keep, const char *stale_path)
{
	size_t idle = 0;

	for (struct image **link = &loaded; *link;) {
		struct image *image = *link;

		if (!image->users && (image->incomplete || ++idle > keep ||
				      string_is(stale_path, image->path))) {
			set_link(link, image->next);
			image_free(image);
		} else {
			link = &image->next;
		}
	}
}

static struct image *find_loaded(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return NULL;
	for (struct image *image = loaded; image; image = image->next)
		if (!image->incomplete &&
		    same_contents(&image->status, &status))
			return image;
	return NULL;
}

struct image *image_open(const char *path, struct error *err)
{
	struct image *image = find_loaded(path);

	if (image) {
		image->users++;
		return image;
	}
	evict(IDLE_IMAGES_MAX, path);
	errno = 0;
	image = image_load(path, err);
	if (image) {
		image->next = loaded;
		set_link(&loaded, image);
	} else if (errno == ENOMEM) {
		no_memory_note();
	}
	return image;
}

struct image *image_open_under(const char *root, const char *path)
{
	char whole[PATH_MAX];

	if (snprintf(whole, sizeof(whole), "%s%s%s", root, *root ? "/" : "",
		     path) >= PATH_MAX)
		return NULL;
	return image_open(whole, IGNORE_ERROR);
}

void image_release(struct image *image)
{
	if (!image || --image->users)
		return;
	if (!image->path)
		image_free(image);
	else if (image->incomplete)
		evict(IDLE_IMAGES_MAX, NULL);
}

void image_forget_unused(void)
{
	evict(0, NULL);
}
