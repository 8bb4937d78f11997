"""The share of the processors that a container or a batch system grants this process, on Linux."""

from pathlib import Path

from triggerstudy.base.frozen import frozen

PROCESS = Path("/proc/self")


@frozen
class _Mount:
    """Where the tree of control groups that limits the CPU can be read."""

    version: int
    top_group: Path  # in a container, only the groups from its own down are mounted
    folder: Path


def cpu_quota() -> float | None:
    """The cores' worth of time allowed by the strictest of this process's control group and those above it."""
    try:
        groups = _own_groups()
        mounts = _mounts()
    except OSError:  # not Linux
        return None
    quotas = []
    for mount in mounts:
        group = groups.get(mount.version, mount.top_group)
        relative = group.relative_to(mount.top_group) if group.is_relative_to(mount.top_group) else Path()
        for level in (relative, *relative.parents):
            quota = _quota_in(mount.folder / level, mount.version)
            if quota is not None:
                quotas.append(quota)
    return min(quotas, default=None)


def _own_groups() -> dict[int, Path]:
    """This process's group in each version of cgroups."""
    groups = {}
    for line in (PROCESS / "cgroup").read_text(errors="replace").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            groups[2] = Path(group)
        elif "cpu" in controllers.split(","):
            groups[1] = Path(group)
    return groups


def _mounts() -> list[_Mount]:
    mounts = []
    for line in (PROCESS / "mountinfo").read_text(errors="replace").splitlines():
        # As in "37 36 0:33 /top/group /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu"; see proc(5).
        location, _, description = line.partition(" - ")
        file_system = description.split()[0]
        options = description.split()[-1].split(",")
        top_group, folder = location.split()[3:5]
        if file_system == "cgroup2":
            mounts.append(_Mount(2, Path(top_group), Path(folder)))
        elif file_system == "cgroup" and "cpu" in options:
            mounts.append(_Mount(1, Path(top_group), Path(folder)))
    return mounts


def _quota_in(folder: Path, version: int) -> float | None:
    try:
        if version == 2:
            allowed, period = (folder / "cpu.max").read_text().split()
        else:
            allowed = (folder / "cpu.cfs_quota_us").read_text().strip()
            period = (folder / "cpu.cfs_period_us").read_text().strip()
    except OSError:  # the CPU is not controlled at this level
        return None
    if allowed in ("max", "-1"):
        return None
    return int(allowed) / int(period)
