# From the top of the checkout: docker build -f packaging/Dockerfile -t hearth .
# --platform takes linux/amd64 and linux/arm64. An x86-64 machine compiles for both at its own speed.
FROM --platform=$BUILDPLATFORM debian:stable-slim AS build
ARG BUILDARCH TARGETARCH
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl \
    $([ "$TARGETARCH" = "$BUILDARCH" ] || echo dpkg-dev qemu-user)
COPY . /source
RUN archive=$(/source/package --arch "$TARGETARCH") && mkdir -p /opt/hearth /empty \
    && tar --extract --strip-components 1 --directory /opt/hearth --file "$archive"

# This stage runs no command, so building it for another processor needs no emulator.
FROM debian:stable-slim
COPY --from=build /opt/hearth /opt/hearth
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
ENV PATH=/opt/hearth/bin:$PATH HOME=/data HEARTH_HOST=0.0.0.0
VOLUME /data
EXPOSE 13305 10300
ENTRYPOINT ["hearth"]
CMD ["serve", "--model", "small"]
