# cross mounts a Rust for x86-64 in this, whatever the host is, and runs cargo as the host's user.
FROM --platform=linux/amd64 debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates gcc libc6-dev libclang-dev python3-venv && rm -rf /var/lib/apt/lists/*
COPY toolchain.sh /opt/toolchain.sh
RUN bash /opt/toolchain.sh /opt/toolchain
# That user has no home here, and zig needs a cache.
ENV XDG_CACHE_HOME=/target/cross-cache
ENTRYPOINT ["/opt/toolchain/run"]
