#include "inferior/target.h"

#include <jansson.h>

struct target *target_new(struct warnings *warnings, struct error *err)
{
	struct target *target = calloc(1, sizeof(*target));

	if (!target) {
		error_no_memory(err);
		return NULL;
	}
	target->warnings = warnings;
	target->page_size = TARGET_BLOCK_SIZE;
	return target;
}

void target_free(struct target *target)
{
	if (!target)
		return;
	array_each (module, &target->modules)
		module_fini(module);
	array_fini(&target->modules);
	array_each (mapping, &target->mappings) {
		free(mapping->path);
		free(mapping->source);
	}
	array_fini(&target->mappings);
	json_decref(target->saved_facts);
	free(target->sysroot);
	array_fini(&target->threads);
	if (target->memory)
		target->memory->free(target->memory);
	free(target);
}

bool target_set_abi(struct target *target, const unsigned char *ident,
		    unsigned machine, struct error *err)
{
	target->big_endian = ident[EI_DATA] == ELFDATA2MSB;
	target->arch = arch_find(machine, ident[EI_CLASS], err);
	if (target->arch)
		target->non_address_bits = target->arch->has_thumb;
	return target->arch != NULL;
}

/* GDB lists a module and its separate debug file in either order. */
static void pair_images(struct module *module, struct image *image, char *path,
			bool is_program)
{
	module->is_program |= is_program;
	if (module->image->debug_only && !image->debug_only) {
		image_release(module->debug);
		free(module->path);
		module->debug = module->image;
		module->image = image;
		module->path = path;
		return;
	}
	free(path);
	if (module->debug)
		image_release(image);
	else
		module->debug = image;
}

static void sort_modules(struct target *target)
{
	uint64_t end = 0;

	array_sort(&target->modules, array_by_address);
	array_each (module, &target->modules) {
		module->is_enclosed = module->start < end;
		end = MAX(end, module->end);
	}
}

bool target_add_image(struct target *target, struct image *image,
		      const char *path, uint64_t text, bool is_program,
		      struct error *err)
{
	uint64_t bias = text - image->text;
	struct module added = {
		.start = image->start + bias,
		.end = image->end + bias,
		.bias = bias,
		.path = strdup(path),
		.is_program = is_program,
		.image = image,
	};

	array_each (module, &target->modules)
		if (added.path && module->image->text + module->bias == text) {
			pair_images(module, image, added.path, is_program);
			return true;
		}
	if (!added.path || !array_add(&target->modules, added)) {
		module_fini(&added);
		return error_no_memory(err);
	}
	sort_modules(target);
	return true;
}

const struct module *target_module_at(const struct target *target,
				      uint64_t address)
{
	const struct module *module = array_floor(&target->modules, address);

	while (module && !module_holds(module, address))
		module = module->is_enclosed ? module - 1 : NULL;
	return module;
}

const struct module *target_program(const struct target *target)
{
	array_each (module, &target->modules)
		if (module->is_program)
			return module;
	return NULL;
}

static void warn_unused(const struct target *target, const char *part,
			const struct module *module, const char *reason)
{
	if (reason)
		warnings_add(target->warnings, "the %s of %s is not used: %s",
			     part, module->path, reason);
}

void target_check_files(const struct target *target)
{
	image_lock();
	array_each (module, &target->modules) {
		const struct image *debug = module_debug_image(module);

		if (!debug->is_prefetching)
			warn_unused(target, "debug information", module,
				    debug->dwarf_problem);
		if (!debug->is_prefetching && debug->split.has_zstd_units)
			warnings_add(
				target->warnings,
				"the .dwo files of %s are not used: this "
				"libdw cannot decompress zstd; run `objcopy "
				"--decompress-debug-sections` on them",
				module->path);
		warn_unused(target, "MiniDebugInfo", module,
			    module->image->symbols.mini_problem);
	}
	image_unlock();
}

const struct module *target_sanitizer(const struct target *target)
{
	struct symbol symbol;

	array_each (module, &target->modules)
		if (string_starts(path_name(module->path), "libasan.") ||
		    string_starts(path_name(module->path),
				  "libclang_rt.asan") ||
		    (module->is_program &&
		     module_symbol_named(module, "__asan_init", &symbol)))
			return module;
	return NULL;
}
