"""The name of each of our commands."""

COMMANDS = ["nn_coroutines", "show_coroutines", "st_bt", "st_info",
            "st_apply", "st_doctor", "st_export", "pmu_stat", "pmu_record",
            "pmu_trace", "pmu_list", "st_instances", "st_refs",
            "st_top", "st_stalls", "st_memory", "st_break", "st_attach"]
