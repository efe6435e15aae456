#include "perf/event/libpfm.h"

#include "config.h"

#ifdef HAVE_LIBPFM

#include "base/util.h"

#include <perfmon/pfmlib_perf_event.h>

const char *const libpfm_remedy = NULL;

/* Accept only core PMUs: uncore and generic events come from the kernel. */
static bool read_core(pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return pfm_get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present &&
	       pmu->type == PFM_PMU_TYPE_CORE;
}

static bool read_event(int index, pfm_event_info_t *info)
{
	*info = (pfm_event_info_t){ .size = sizeof(*info) };
	return pfm_get_event_info(index, PFM_OS_NONE, info) == PFM_SUCCESS;
}

/* Whether BASE, which has no unit masks, is an event of this CPU. */
static bool is_known(const char *base)
{
	pfm_event_info_t info;
	pfm_pmu_info_t pmu;

	return pfm_initialize() == PFM_SUCCESS &&
	       read_event(pfm_find_event(base), &info) &&
	       read_core(info.pmu, &pmu);
}

bool libpfm_resolve(struct event *event, const char *name, struct error *err)
{
	const char *model_end = strstr(name, "::");
	const char *own = model_end ? model_end + 2 : name;
	AUTO_FREE char *base = strndup(name, own - name + strcspn(own, ":."));
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t encoding = { .attr = &attr,
					   .size = sizeof(encoding) };

	if (!base)
		return error_no_memory(err);
	if (!is_known(base))
		return true;

	int status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3,
					       PFM_OS_PERF_EVENT, &encoding);

	if (status != PFM_SUCCESS)
		return error_usage(
			err,
			"libpfm4 says \"%s\"; pmu_list shows the event's unit masks",
			pfm_strerror(status));
	event->user_only = attr.exclude_kernel;
	event->kernel_only = attr.exclude_user;
	return event_add_part(event,
			      (struct event_part){ attr.type,
						   { attr.config, attr.config1,
						     attr.config2 },
						   -1 },
			      err);
}

/* An event with unit masks is listed once for each. */
static bool list_event(struct catalog *catalog, const char *pmu,
		       const pfm_event_info_t *info, struct error *err)
{
	size_t before = catalog->list.count;

	for (int i = 0; i < info->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(info->idx, i, PFM_OS_NONE, &mask) ==
			    PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK &&
		    !catalog_add(catalog, EVENT_NATIVE, mask.desc, err,
				 "%s::%s:%s", pmu, info->name, mask.name))
			return false;
	}
	return catalog->list.count > before ||
	       catalog_add(catalog, EVENT_NATIVE, info->desc, err, "%s::%s",
			   pmu, info->name);
}

bool libpfm_list(struct catalog *catalog, struct error *err)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return true;
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu;
		pfm_event_info_t info;

		if (!read_core(id, &pmu))
			continue;
		for (int at = pmu.first_event; at >= 0;
		     at = pfm_get_event_next(at))
			if (read_event(at, &info) &&
			    !list_event(catalog, pmu.name, &info, err))
				return false;
	}
	return true;
}

#else

const char *const libpfm_remedy =
	"for the CPU's own events, install libpfm4-dev and rebuild stplugin";

bool libpfm_resolve(struct event *event, const char *name, struct error *err)
{
	(void)event, (void)name, (void)err;
	return true;
}

bool libpfm_list(struct catalog *catalog, struct error *err)
{
	(void)err;
	warnings_add_damage(catalog->warnings, "%s", libpfm_remedy);
	return true;
}

#endif
