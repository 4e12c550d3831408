# What a machine needs before a build is worth starting. Source it after common.sh.
# shellcheck shell=bash

# That of Debian 12, whose libraries are the oldest that we build against.
oldest_glibc=2.36
# The compiler has up to 340 MB resident, and SwiftPM and the driver 200 MB beside it. The rest is to spare.
megabytes_for_one_job=700
megabytes_for_each_further_job=450

# at_least VERSION OLDEST
at_least() { printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort; }

# shellcheck source=/dev/null
release_name() { (. /etc/os-release && echo "$PRETTY_NAME"); }

# uname would not tell: a 32-bit Raspberry Pi OS runs on a 64-bit kernel.
require_64_bits() {
    [[ $(getconf LONG_BIT) == 64 ]] ||
        fail "This is a 32-bit system, and there is no Swift for those." \
            "Install a 64-bit one. On a Raspberry Pi 3, Zero 2 or later that is Raspberry Pi OS (64-bit)."
}

require_supported_release() {
    local glibc
    require_64_bits
    glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || glibc=
    at_least "${glibc#glibc }" $oldest_glibc ||
        fail "$(release_name) is not supported: it has ${glibc:-no glibc}, and locationd needs $oldest_glibc or later." \
            "Use Debian 12 or 13, or a system that is based on one of them."
}

# Prints nothing if the `swift` on PATH is no Swift compiler; OpenStack's client has that name too.
swift_version() {
    swift --version 2>/dev/null | sed -nE 's/.*Swift version ([0-9.]+).*/\1/p' || true
}

# fail_for_swift CAUSE
fail_for_swift() {
    fail "$1" \
        "Put a Swift 6 toolchain first on PATH: https://www.swift.org/install/linux/" \
        "Or make the package with scripts/cross-build, which fetches a toolchain of its own."
}

require_swift_6() {
    local version
    version=$(swift_version)
    [[ -n $version ]] || fail_for_swift "$(command -v swift || echo swift) is not a Swift compiler that runs here."
    at_least "$version" 6 || fail_for_swift "$(command -v swift) is Swift $version, and locationd needs Swift 6."
}

# Swap counts, since it makes a build slow and not impossible. So does a container's limit.
free_megabytes() {
    local free limit file
    free=$(awk '/^(MemAvailable|SwapFree):/ { sum += $2 } END { print int(sum / 1024) }' /proc/meminfo)
    for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
        [[ -r $file && $(<"$file") =~ ^[0-9]+$ ]] || continue
        limit=$((BASH_REMATCH[0] >> 20))
        ((limit >= free)) || free=$limit
    done
    echo "$free"
}

# Prints how many compilers may run at once. A board often has more cores than memory for them.
build_jobs() {
    local free jobs
    free=$(free_megabytes)
    ((free >= megabytes_for_one_job)) ||
        fail "Compiling and linking need $megabytes_for_one_job MB of memory, and $free MB are free, with swap." \
            "Add swap, or make the package on a larger machine with scripts/cross-build. docs/install.md shows both."
    jobs=$((1 + (free - megabytes_for_one_job) / megabytes_for_each_further_job))
    echo $((jobs < $(nproc) ? jobs : $(nproc)))
}
