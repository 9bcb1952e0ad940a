# From the repository's root: docker build -f deploy/Dockerfile --build-arg BINARY=tenant-controller .
FROM rust:1.95-bookworm AS build
ARG BINARY
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package "$BINARY" && strip -o /controller "target/release/$BINARY"

FROM gcr.io/distroless/cc-debian12
COPY --from=build /controller /usr/bin/controller
USER 65532:65532
ENTRYPOINT ["controller"]
