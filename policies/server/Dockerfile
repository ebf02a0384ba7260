# From the top of this repository: docker build -f policies/server/Dockerfile -t iamgate .
FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --root /out

FROM debian:bookworm-slim
COPY --from=build /out/bin/iamgate /usr/local/bin/iamgate
USER 65532:65532
ENTRYPOINT ["iamgate"]
