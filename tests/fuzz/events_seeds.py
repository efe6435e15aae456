"""Lists of events, expressions and files of metrics."""

import json

RUNS = 400
MAX_LEN = 1024

LISTS = [
    "task-clock,faults:u,{cycles,r11}:k,L1-dcache-load-misses",
    "cpu/event=0x3c,umask=1,edge,name='a b'/u,mem-loads,cpu/blank,umask=2/",
    "hisi_sccl_ddrc/flux_rd/,imc/config1=7/,hisi*/flux_wr,name=w/,no/thing/",
    "{sched:wak*,sched:switch},sched:none", "DATA_CACHE_REFILLS:SHARED,cylces",
    "config1:0-7,32-35"]
EXPRESSIONS = [
    "(instructions + 1.5e3) / cycles % 7 - -IPC * duration_time",
    r"max(page\-faults, cpu@event\=0x3c@) if cs > 1 & cs != 2 else #smt_on",
    "d_ratio(min(1, 2), page-faults-cs) <= 3 | 1 ^ #num_cpus >= 2 == 0 < 1"]


def environment():
    """A CPU with few events of its own, the same on every machine."""
    return {"LIBPFM_FORCE_PMU": "amd64_k7"}


def seeds():
    metrics = [{"MetricName": f"m{number}", "MetricExpr": expression,
                "MetricGroup": "a; b", "ScaleUnit": "1e-3k/s",
                "BriefDescription": "\u00e9\n\U0001f600"}
               for number, expression in enumerate(["m1 + m1", *EXPRESSIONS])]
    files = [metrics, {**metrics[1], "MetricName": "ipc", "Other": [1, None]}]
    for text in (*LISTS, *EXPRESSIONS, *map(json.dumps, files)):
        yield text.encode()
