# From the top of the checkout: docker build -f packaging/Dockerfile -t hearth .
FROM debian:stable-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl
COPY . /source
RUN mkdir /opt/hearth && tar --extract --strip-components 1 --directory /opt/hearth --file "$(/source/package)"

FROM debian:stable-slim
COPY --from=build /opt/hearth /opt/hearth
RUN install --directory --owner 65532 --group 65532 /data
USER 65532:65532
ENV PATH=/opt/hearth/bin:$PATH HOME=/data HEARTH_HOST=0.0.0.0
VOLUME /data
EXPOSE 13305 10300
ENTRYPOINT ["hearth"]
CMD ["serve", "--model", "small"]
