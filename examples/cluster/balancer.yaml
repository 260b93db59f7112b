# Any node takes any request, so sessions need not stick.
http:
  routers:
    holdfast:
      rule: PathPrefix(`/`)
      service: nodes
  services:
    nodes:
      loadBalancer:
        servers:
          - url: http://node1:18800
          - url: http://node2:18800
          - url: http://node3:18800
        healthCheck:
          path: /readyz
          interval: 2s
          timeout: 1s
