# docker build -f docker/cpu.Dockerfile -t evalgpu .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY . .
RUN make build

FROM scratch
COPY --from=build /src/bin/evalgpu /evalgpu
WORKDIR /data
ENTRYPOINT ["/evalgpu"]
