"""What the benchmarks ran on."""

from cpuinfo import get_cpu_info


def processor():
    info = get_cpu_info()
    notable = [flag for flag in ("avx2", "avx512f", "avx512_vnni", "avx512_bf16", "amx_tile") if flag in info["flags"]]
    return f"{info['brand_raw']}, {info['count']} cores ({', '.join(notable)})"
