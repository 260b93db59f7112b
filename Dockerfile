FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -tags grpcnotrace -ldflags='-s -w' -o /out/holdfast ./cmd/holdfast

# Agents' commands need a shell, and tini collects the processes that they orphan.
FROM debian:bookworm-slim
RUN apt-get update \
	&& apt-get install -y --no-install-recommends ca-certificates curl tini tzdata \
	&& rm -rf /var/lib/apt/lists/* \
	&& useradd --uid 10001 --create-home holdfast \
	&& install -d -o holdfast -g holdfast -m 700 /home/holdfast/.holdfast
COPY --from=build /out/holdfast /usr/local/bin/holdfast

USER holdfast
WORKDIR /home/holdfast
VOLUME /home/holdfast/.holdfast
# Within the container. What reaches it is decided where the port is published.
ENV HOLDFAST_LISTEN=0.0.0.0:18800
EXPOSE 18800
HEALTHCHECK CMD ["curl", "-fsS", "--noproxy", "*", "-o", "/dev/null", "http://127.0.0.1:18800/healthz"]
ENTRYPOINT ["tini", "--", "holdfast"]
CMD ["serve"]
