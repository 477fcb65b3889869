# docker buildx build --platform linux/amd64,linux/arm64 --tag IMAGE .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY main.go ./
COPY api api
COPY controllers controllers
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -tags grpcnotrace -ldflags='-s -w' -o /sluice .

# The binary carries its own time zones and root certificates.
FROM scratch
COPY --from=build /sluice /sluice
USER 65532:65532
ENTRYPOINT ["/sluice"]
