# Compiling with Debian's Swift against another system's libraries. Source it after chroots.sh.
# shellcheck shell=bash disable=SC2154

# in_toolchain SYSROOT ARCH FOLDER [BWRAP-OPTION...] COMMAND...: FOLDER, at /build, is all that it may write.
in_toolchain() {
    mkdir -p "$3"
    enter toolchain --ro-bind "$chroots/$1" /sysroot --ro-bind "$(make_swift_runtime "$2")" /runtime \
        --bind "$3" /build "${@:4}"
}

# swift_triple ARCH: the target that Debian's Swift has modules for.
swift_triple() {
    case $1 in
    amd64) echo x86_64-pc-linux-gnu ;;
    arm64) echo aarch64-unknown-linux-gnu ;;
    esac
}

# cross_swift_build SYSROOT ARCH FOLDER static|shared FLAG...: `swift build`, with $SWIFT_FLAGS.
cross_swift_build() {
    local triple runtime=/runtime/swift flags
    triple=$(swift_triple "$2")
    read -ra flags <<<"${SWIFT_FLAGS:-}"
    [[ $4 == shared ]] || runtime=/runtime/swift_static flags+=(--static-swift-stdlib)
    mkdir -p "$3"
    cat >"$3/destination.json" <<JSON
{"version": 1, "target": "$triple", "sdk": "/sysroot", "toolchain-bin-dir": "/usr/libexec/swift/bin",
 "extra-cc-flags": ["-fPIC"], "extra-cpp-flags": [],
 "extra-swiftc-flags": ["-sdk", "/sysroot", "-use-ld=lld", "-resource-dir", "$runtime"]}
JSON
    if [[ $1 == bookworm-* && $4 == static ]]; then
        in_toolchain "$1" "$2" "$3" /usr/libexec/swift/bin/clang --target="$triple" --sysroot=/sysroot -O2 -fPIC \
            -Wall -Wextra -Werror -c packaging/glibc-2.36.c -o /build/glibc-2.36.o
        flags+=(-Xlinker /build/glibc-2.36.o)
    fi
    in_toolchain "$1" "$2" "$3" swift build --scratch-path /build --destination /build/destination.json \
        --jobs "$(build_jobs)" "${flags[@]}" "${@:5}"
}

# make_runnable SYSROOT ARCH BUILT OUTPUT: fills OUTPUT/bin with launchers for the programs in BUILT.
# They and OUTPUT/runtime need nothing else, so they outlive the chroots and work for every user.
make_runnable() {
    local sysroot=$chroots/$1 runtime=$4/runtime libraries loader start=() name
    libraries=$sysroot/usr/lib/$(processor "$2")-linux-gnu
    rm -rf "${4:?}"/{bin,runtime,share}
    mkdir -p "$4/bin" "$runtime/lib" "$4/share/locationd"
    cp -r "$project/Sources/Clients/MapPage/Page" "$4/share/locationd/map"
    if [[ $2 != "$native_architecture" ]]; then
        cp "$chroots/toolchain/usr/bin/qemu-$(processor "$2")" "$runtime/qemu"
        start=("$runtime/qemu")
    fi
    loader=("$libraries"/ld-linux-*.so.*)
    cp "${loader[0]}" "$runtime/loader"
    start+=("$runtime/loader" --inhibit-cache --library-path)
    for name in "${programs[@]}"; do
        cp "$3/$name" "$runtime/$name.elf"
        "${start[@]}" "$libraries" --list "$runtime/$name.elf" | sed -nE 's/.* => (.*) \(0x.*/\1/p' |
            xargs -d '\n' cp --target-directory "$runtime/lib"
        write_launcher "$4/bin/$name" "${start[@]}" "$runtime/lib" --argv0 "$name" "$runtime/$name.elf"
        # To the programs the loader is their own file, and locationctl looks for the others beside it.
        ln -s "../bin/$name" "$runtime/$name"
    done
}
