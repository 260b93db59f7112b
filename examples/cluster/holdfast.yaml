# All three nodes read this file, and differ only in NODE.
state_dir: /home/holdfast/.holdfast
listen: 0.0.0.0:18800

store:
  url: ${DATABASE_URL}

cluster:
  etcd: [http://etcd:2379]
  node: ${NODE}
  advertise: ${NODE}
  ca: certs/ca.crt
  cert: certs/node-${NODE}.crt
  key: certs/node-${NODE}.key

agents:
  main:
    model: anthropic/claude-sonnet-5-5
