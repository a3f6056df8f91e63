# The image of the Docker action. docs/docker.md says how it is used.
ARG BUILD_IMAGE=golang:1.26-bookworm
# It has bash, git and curl, for runs that cannot use the runner's own system.
ARG BASE_IMAGE=buildpack-deps:bookworm-scm

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w' -o /infraweaver .

FROM ${BASE_IMAGE}
COPY --from=build /infraweaver /infraweaver
# The program knows both: its path tells it that it is the Docker action, and
# any other PATH is one that the workflow has set.
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
ENTRYPOINT ["/infraweaver"]
CMD ["action"]
