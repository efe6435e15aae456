#include "export/core/facts_note.h"

#include "inferior/core/core_notes.h"
#include "inferior/live/descriptors.h"
#include "inferior/live/process_facts.h"
#include "inferior/live/stop_time.h"

struct writer {
	struct descriptors descriptors;
	struct map watched; /* the descriptors in any epoll set */
	struct text json;
	const char *separator;
};

/* Every object begins with a member, so each of these follows another. */
static void add_number(struct text *out, const char *key, int64_t value)
{
	text_printf(out, ",\"%s\":%" PRId64, key, value);
}

static void add_string(struct text *out, const char *key, const char *value)
{
	text_printf(out, ",\"%s\":", key);
	text_add_json(out, value ?: "");
}

static void open_item(struct writer *writer, int number, const char *path)
{
	text_printf(&writer->json, "%s\n\"%d\":{\"path\":", writer->separator,
		    number);
	text_add_json(&writer->json, path);
	writer->separator = ",";
}

static void add_thread(struct writer *writer, const struct target *target,
		       const struct os_thread *thread)
{
	struct thread_facts facts = thread_facts_of(target, thread);
	struct text *out = &writer->json;
	struct stop_time stop = { 0 };

	stop_time_find(target, thread->tid, &stop);
	open_item(writer, thread->tid, facts.path);
	add_number(out, "real_us", (int64_t)stop.real_us);
	add_number(out, "monotonic_us", (int64_t)stop.monotonic_us);
	add_number(out, "stopped", facts.is_stopped);
	add_number(out, "frozen", facts.is_frozen);
	add_number(out, "blocked", facts.is_blocked);
	add_string(out, "syscall", facts.syscall);
	add_number(out, "fd", facts.fd);
	add_number(out, "first_argument", (int64_t)facts.first_argument);
	add_number(out, "cpu_ns", (int64_t)facts.cpu_ns);
	add_number(out, "blocks", (int64_t)facts.blocks);
	text_add(out, "}");
}

static bool note_epoll(void *context, int fd,
		       const struct descriptor *descriptor)
{
	struct writer *writer = context;

	if (descriptor_is_epoll(descriptor))
		descriptors_in_epoll(&writer->descriptors, fd,
				     &writer->watched);
	return true;
}

static void add_socket(struct writer *writer, int fd,
		       const struct descriptor *descriptor)
{
	const struct socket_info *socket = descriptor->socket;
	struct text *out = &writer->json;
	struct socket_age age;

	add_string(out, "protocol", socket->protocol);
	add_string(out, "state", socket->state);
	add_string(out, "local", socket->local);
	add_string(out, "peer", socket->peer);
	add_number(out, "send_queue", socket->send_queue);
	add_number(out, "receive_queue", socket->receive_queue);
	add_number(out, "accepted",
		   descriptors_was_accepted(&writer->descriptors, socket));
	/*
	 * That search is slow, and matters only for a listener that nobody
	 * watches.
	 */
	if (descriptor_is_listener(descriptor) &&
	    !map_get(&writer->watched, fd))
		add_number(out, "shared",
			   process_shares_socket(writer->descriptors.target, fd,
						 descriptor->path));
	if (!descriptors_age(&writer->descriptors, fd, &age))
		return;
	add_number(out, "received_ms", age.received_ms);
	add_number(out, "sent_ms", age.sent_ms);
	add_number(out, "unanswered", age.is_unanswered);
}

static bool add_descriptor(void *context, int fd,
			   const struct descriptor *descriptor)
{
	struct writer *writer = context;

	open_item(writer, fd, descriptor->path);
	if (descriptor->socket)
		add_socket(writer, fd, descriptor);
	text_add(&writer->json, "}");
	return true;
}

void facts_note_add(struct notes *notes)
{
	const struct target *target = notes->target;
	struct writer writer = { .descriptors.target = target,
				 .separator = "" };
	struct process_limits limits = process_limits_of(target);
	struct process_size size = process_size_of(target);
	struct text *out = &writer.json;

	text_printf(out, "{\"version\":%d", SAVED_FACTS_VERSION);
	add_number(out, "max_descriptors", (int64_t)limits.descriptors);
	add_number(out, "max_mappings", (int64_t)limits.mappings);
	add_number(out, "resident", (int64_t)size.resident);
	add_number(out, "in_files", (int64_t)size.in_files);
	add_number(out, "swapped", (int64_t)size.swapped);
	text_add(out, ",\"threads\":{");
	array_each (thread, &target->threads)
		add_thread(&writer, target, thread);
	text_add(out, "},\"descriptors\":{");
	writer.separator = "";
	descriptors_each(&writer.descriptors, note_epoll, &writer);
	descriptors_each(&writer.descriptors, add_descriptor, &writer);
	text_add(out, "},\"in_epoll\":[");
	writer.separator = "";
	map_each (entry, &writer.watched) {
		text_printf(out, "%s%" PRIu64, writer.separator, entry->key);
		writer.separator = ",";
	}
	text_add(out, "]}\n");
	notes_add(notes, NOTE_MARK_OWNER, NOTE_FACTS_TYPE, out->data,
		  out->length);
	text_fini(out);
	map_fini(&writer.watched, NULL);
	descriptors_fini(&writer.descriptors);
}
