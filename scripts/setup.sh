#!/usr/bin/env bash
# Installs what is missing for the named jobs (browser, build, video, zones, trace, rtsp, lint, node, python, tls, vulkan,
# emulator, fuzz, deb, board) on Debian and Ubuntu. On other systems it names what to install.
set -euo pipefail

packages=()
wanted=()
need() { # what it is, then its Debian packages
    wanted+=("$1")
    packages+=("${@:2}")
}
has() { command -v "$1" >/dev/null; }

has_gstreamer_plugin() {
    local folder
    for folder in /usr/lib{,64} /usr/lib/*-linux-gnu*; do
        [[ -e $folder/gstreamer-1.0/libgst$1.so ]] && return
    done
    return 1
}

has_libclang() {
    local folder
    for folder in ${LIBCLANG_PATH:+"$LIBCLANG_PATH"} /usr/lib/llvm*/lib /usr/lib/llvm/*/lib* /usr/lib{,64} /usr/lib/*-linux-gnu*; do
        # The library alone is not enough: bindgen also needs clang's own headers.
        if compgen -G "$folder/libclang[.-]*so*" >/dev/null; then
            compgen -G "$folder/clang/*/include/stddef.h" >/dev/null && return
            compgen -G "/usr/lib/clang/*/include/stddef.h" >/dev/null && return
        fi
    done
    return 1
}

for job in "$@"; do
    case $job in
    build)
        has cargo || { echo "Rust 1.95 or newer is needed: see https://rustup.rs" >&2 && exit 1; }
        has cc && has make || need "a C compiler and make" build-essential
        if [[ $(uname) == Linux ]]; then
            has_libclang || need "libclang with its headers (Fedora: clang-devel; Arch: clang)" libclang-dev
            [[ -e /usr/include/linux/videodev2.h ]] || need "the kernel's headers (Fedora: kernel-headers)" linux-libc-dev libc6-dev
        fi
        ;;
    video)
        has ffmpeg || need "ffmpeg, for videos and network cameras" ffmpeg
        ;;
    zones)
        [[ -e /usr/share/zoneinfo/UTC ]] || need "the time zones, for reports" tzdata
        ;;
    trace)
        [[ $(uname) != Linux ]] || has strace || need "strace, to kill a program at a chosen moment" strace
        ;;
    rtsp)
        /usr/bin/python3 -c 'import gi; gi.require_version("GstRtspServer", "1.0")' 2>/dev/null ||
            need "GStreamer's RTSP server, for /usr/bin/python3" python3-gi gir1.2-gst-rtsp-server-1.0
        has_gstreamer_plugin rtp || need "GStreamer's good plugins" gstreamer1.0-plugins-good
        ;;
    browser)
        has "${CHROMIUM:-chromium}" || has chromium-browser || need Chromium chromium fonts-dejavu-core
        has curl && has jq || need "curl and jq, for the manual's scripts" curl jq
        ((EUID != 0)) || has ip || need "ip, for network namespaces" iproute2
        ;;
    lint)
        has shellcheck || need ShellCheck shellcheck
        cargo fmt --version &>/dev/null || rustup component add rustfmt
        cargo clippy --version &>/dev/null || rustup component add clippy
        ;;
    node)
        has npm || need "Node.js with npm" npm
        ;;
    python)
        python3 -c 'import ensurepip, venv' 2>/dev/null || need "Python 3.11 or newer, with venv" python3-venv
        ;;
    tls)
        has openssl || need "the openssl command" openssl
        ;;
    emulator)
        has qemu-aarch64 || need "QEMU's user emulator" qemu-user
        [[ -e /usr/aarch64-linux-gnu/lib/libc.so.6 ]] || need "glibc for aarch64" libc6-arm64-cross
        ;;
    vulkan)
        compgen -G '/usr/share/vulkan/icd.d/*.json' >/dev/null || need "a Vulkan driver, such as Mesa's" mesa-vulkan-drivers libvulkan1
        ;;
    fuzz)
        compgen -G '/usr/lib/llvm*/lib/clang/*/lib/linux/libclang_rt.fuzzer_no_main-*' >/dev/null ||
            need "libFuzzer, from clang's runtime" libclang-rt-dev g++
        ;;
    deb)
        has dpkg-deb || need dpkg-deb dpkg
        has aarch64-linux-gnu-strip || need "binutils for aarch64" binutils-aarch64-linux-gnu
        if [[ $(uname -m) != aarch64 ]]; then
            has qemu-aarch64-static || need "QEMU's user emulator, linked statically" qemu-user-static
            [[ -e /usr/aarch64-linux-gnu/lib/libc.so.6 ]] || need "glibc for aarch64" libc6-arm64-cross
        fi
        ;;
    board)
        has aarch64-linux-gnu-gcc && [[ -e /usr/aarch64-linux-gnu/include/stdio.h ]] ||
            need "gcc for aarch64, with its C library" gcc-aarch64-linux-gnu libc6-dev-arm64-cross
        has systemd-analyze || need systemd-analyze systemd
        has qemu-system-aarch64 || need "QEMU's system emulator for ARM" qemu-system-arm
        has python3 || need "Python 3.11 or newer" python3
        has cpio || need cpio cpio
        has xz || need xz xz-utils
        PATH=$PATH:/usr/sbin has mke2fs || need mke2fs e2fsprogs
        PATH=$PATH:/usr/sbin has depmod || need depmod kmod
        ;;
    *)
        echo "unknown job: $job" >&2 && exit 2
        ;;
    esac
done
((${#packages[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
if ! has apt-get || { ((EUID != 0)) && ! has sudo; }; then
    echo "Please install:" >&2
    printf '  - %s\n' "${wanted[@]}" >&2
    has apt-get && echo "As root: apt-get install ${packages[*]}" >&2
    exit 1
fi
echo "Installing ${packages[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
