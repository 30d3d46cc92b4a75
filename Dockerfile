# The image holds kpad, the libraries that it links, CA certificates and time zones. It has no shell.
ARG BASE=debian:13-slim

FROM ${BASE} AS build
WORKDIR /src
COPY hack/setup.sh hack/
RUN hack/setup.sh build && DEBIAN_FRONTEND=noninteractive apt-get install --yes ca-certificates tzdata tzdata-legacy \
    && apt-get upgrade --yes
COPY . .
# The symbols stay, for backtraces.
RUN make -j"$(nproc)" && strip --strip-debug build/kpad && hack/image-root.sh build/kpad /image \
    && install -D --mode=644 LICENSE /image/usr/share/doc/kpad/copyright

FROM scratch
LABEL org.opencontainers.image.title="kpad" \
      org.opencontainers.image.description="An autoscaler for Knative Serving" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /image /
ENV PATH=/usr/bin
USER 65532:65532
EXPOSE 8080 9090
ENTRYPOINT ["/usr/bin/kpad"]
