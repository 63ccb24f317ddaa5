# A stage of its own, so that the archives stay out of the image.
FROM debian:stable-slim AS unpack
COPY . /add-on
RUN bash /add-on/unpack /add-on /opt/hearth

FROM debian:stable-slim
RUN apt-get update && apt-get install --yes --no-install-recommends jq && rm -r /var/lib/apt/lists
COPY --from=unpack /opt/hearth /opt/hearth
RUN ln -s /opt/hearth/bin/hearth /usr/local/bin/hearth
COPY start /usr/local/bin/start
ENV HOME=/data
CMD ["bash", "/usr/local/bin/start", "/data/options.json"]
