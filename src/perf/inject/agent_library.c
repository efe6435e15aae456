#include "perf/inject/agent_library.h"

#include "base/file.h"
#include "perf/agent/agent.h"
#include "perf/inject/libc.h"
#include "perf/resume/write_memory.h"

#include <dlfcn.h>
#include <linux/memfd.h>
#include <stdio.h>
#include <sys/resource.h>

enum { AGENT_SIZE_MAX = 16 << 20 };

/* dlopen and dlclose. Before 2.34, glibc without libdl has private ones. */
struct loader {
	uint64_t open, symbol, close;
	uint64_t error; /* dlerror, which has no private version */
	uint64_t flags;
};

static struct loader find_loader(const struct target *target)
{
	const uint64_t glibc_rtld_dlopen = 0x80000000;

	if (libc_function(target, "dlopen"))
		return (struct loader){ libc_function(target, "dlopen"),
					libc_function(target, "dlsym"),
					libc_function(target, "dlclose"),
					libc_function(target, "dlerror"),
					RTLD_NOW };
	return (struct loader){ libc_function(target, "__libc_dlopen_mode"),
				libc_function(target, "__libc_dlsym"),
				libc_function(target, "__libc_dlclose"), 0,
				RTLD_NOW | glibc_rtld_dlopen };
}

bool library_check(const struct target *target, struct error *err)
{
	struct loader loader = find_loader(target);

	if (!loader.open || !loader.symbol || !loader.close ||
	    !libc_function(target, "syscall"))
		return error_set(
			err,
			"the program is static, or its C library is not glibc");

	/* Until libpthread is loaded, old glibc only pretends to take locks. */
	return libc_function(target, "pthread_create") ||
	       error_set(err, "the program has not loaded libpthread, which "
			      "its glibc cannot safely add while it runs");
}

char *library_find(struct error *err)
{
	static const char name[] = AGENT_NAME;
	AUTO_TEXT struct text path = { 0 };
	Dl_info self;

	if (dladdr(name, &self))
		text_printf(&path, "%.*s%s",
			    (int)(path_name(self.dli_fname) - self.dli_fname),
			    self.dli_fname, name);

	char *found = realpath(text_string(&path), NULL);

	if (!found)
		error_set(err, "%s is not installed", name);
	return found;
}

static bool is_visible(int tid, const char *path)
{
	AUTO_TEXT struct text there = { 0 };
	struct stat theirs;
	struct stat ours;

	text_printf(&there, "/proc/%d/root%s", tid, path);
	return stat(text_string(&there), &theirs) == 0 &&
	       stat(path, &ours) == 0 && theirs.st_dev == ours.st_dev &&
	       theirs.st_ino == ours.st_ino;
}

static bool put_string(struct remote_call *remote, const char *string,
		       struct error *err)
{
	return poke(remote->runner->memory, remote->scratch, string,
		    strlen(string) + 1, err);
}

/*
 * Calling dlerror also clears the error, which the program must not see later.
 */
static bool try_open(struct remote_call *remote, const struct loader *loader,
		     const char *path, uint64_t *handle, struct error *err)
{
	char why[256] = "";
	uint64_t message = 0;

	if (!put_string(remote, path, err) ||
	    !remote_call_run(remote,
			     CALL(loader->open, remote->scratch, loader->flags),
			     handle, err))
		return false;
	if (*handle)
		return true;
	if (loader->error &&
	    !remote_call_run(remote, CALL(loader->error), &message, err))
		return false;
	file_read_at(remote->runner->memory, message, why, sizeof(why) - 1);
	return error_set(err, "the program cannot load %s%s%s", AGENT_NAME,
			 *why ? ": " : "", why);
}

/*
 * Make the program write the copy itself. We may be root, and if we opened its
 * descriptor through /proc, it could trick us into writing to any other file.
 */
static bool write_copy(struct remote_call *remote, uint64_t syscall,
		       uint64_t fd, const char *path, struct error *err)
{
	struct rlimit limit = { 0 };
	uint64_t written;
	size_t size;
	AUTO_FREE char *bytes = file_load(path, AGENT_SIZE_MAX,
					  "strip its symbols", &size, err);

	if (!bytes)
		return false;
	prlimit(remote->tid, RLIMIT_FSIZE, NULL, &limit);
	if (limit.rlim_cur < size)
		return error_set(err,
				 "the program cannot see %s, and its limit on "
				 "the size of files forbids a copy",
				 path);
	for (size_t done = 0; done < size; done += written) {
		size_t part = size - done < REMOTE_CALL_DATA_SIZE
				      ? size - done
				      : REMOTE_CALL_DATA_SIZE;

		if (!poke(remote->runner->memory, remote->scratch, bytes + done,
			  part, err) ||
		    !remote_call_run(
			    remote,
			    CALL(syscall, SYS_write, fd, remote->scratch, part),
			    &written, err))
			return false;
		if (written != part)
			return error_set(
				err,
				"the program has no memory for a copy of the agent");
	}
	return true;
}

static bool open_copy(struct remote_call *remote, const struct target *target,
		      const struct loader *loader, const char *path,
		      uint64_t *handle, struct error *err)
{
	uint64_t syscall = libc_function(target, "syscall");
	struct call create =
		CALL(syscall, SYS_memfd_create, remote->scratch, MFD_CLOEXEC);
	char copy[sizeof(AGENT_COPY_DIRECTORY) + 16];
	uint64_t fd;

	create.gives_descriptor = true;
	if (!put_string(remote, AGENT_NAME, err) ||
	    !remote_call_run(remote, create, &fd, err))
		return false;
	if ((int)fd < 0)
		return error_set(err,
				 "the program can neither open %s nor make a "
				 "file in memory for a copy",
				 path);
	snprintf(copy, sizeof(copy), AGENT_COPY_DIRECTORY "%d", (int)fd);
	return write_copy(remote, syscall, fd, path, err) &&
	       try_open(remote, loader, copy, handle, err);
}

bool library_open(struct remote_call *remote, const struct target *target,
		  const char *path, uint64_t *anchor, struct error *err)
{
	struct loader loader = find_loader(target);
	uint64_t handle;

	if (!(is_visible(remote->tid, path) &&
	      try_open(remote, &loader, path, &handle, err)) &&
	    (remote->broken ||
	     !open_copy(remote, target, &loader, path, &handle, err)))
		return false;
	if (put_string(remote, "stplugin_anchor", err) &&
	    remote_call_run(remote,
			    CALL(loader.symbol, handle, remote->scratch),
			    anchor, err))
		return true;
	if (!remote->broken)
		library_close(remote, target, handle, IGNORE_ERROR);
	return false;
}

bool library_close(struct remote_call *remote, const struct target *target,
		   uint64_t handle, struct error *err)
{
	uint64_t result;

	return remote_call_run(remote, CALL(find_loader(target).close, handle),
			       &result, err);
}
