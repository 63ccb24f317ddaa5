FROM debian:stable-slim
RUN apt-get update && apt-get install --yes --no-install-recommends jq && rm -r /var/lib/apt/lists
# The package that was copied into this folder.
ADD hearth-*.tar.gz /opt/
RUN ln -s /opt/hearth-*/bin/hearth /usr/local/bin/hearth
COPY start /usr/local/bin/start
ENV HOME=/data
CMD ["bash", "/usr/local/bin/start", "/data/options.json"]
