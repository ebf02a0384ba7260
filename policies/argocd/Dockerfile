# Build from the top of this repository, naming the Argo CD image that you run:
#   docker build -f policies/argocd/Dockerfile --build-arg ARGOCD_IMAGE=... -t iamgate-argocd .
# That image brings the kustomize and Helm that Argo CD itself would use.
ARG ARGOCD_IMAGE

FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --root /out

FROM ${ARGOCD_IMAGE}
COPY --from=build /out/bin/iamgate /usr/local/bin/iamgate
USER 999
