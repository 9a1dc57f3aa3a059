FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends \
    ninja-build pkg-config libcjson-dev libgmp-dev libicu-dev libyaml-dev libsecret-1-dev libutf8proc-dev \
    libuv1-dev libwebsockets-dev libzip-dev uthash-dev
COPY . $SRC/plugwire
WORKDIR $SRC/plugwire
COPY .clusterfuzzlite/build.sh $SRC/
