# From the root of the repository: docker build -f deploy/Dockerfile -t baton .
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /baton ./cmd/baton
# The demo keeps its database in /tmp.
RUN mkdir /empty && mkdir -p /root-dirs/tmp && chmod 1777 /root-dirs/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /root-dirs /
COPY --from=build /baton /usr/local/bin/baton
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
# baton.db and baton.token are made here.
WORKDIR /data
VOLUME /data
ENV BATON_LISTEN=0.0.0.0:8470
EXPOSE 8470
ENTRYPOINT ["/usr/local/bin/baton"]
CMD ["serve"]
