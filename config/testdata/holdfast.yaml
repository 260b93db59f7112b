state_dir: /var/lib/holdfast
listen: 127.0.0.1:18801
auth:
  token: 7c1e0b5f9a2d4e86b3f0
providers:
  router:
    api: openai-chat
    base_url: http://127.0.0.1:4000/v1
    api_key: router-key-5f1c9a7e
    idle_timeout: 90s
agents:
  main:
    model: router/Qwen/Qwen3.5
    access: full
    queue: collect
  助手:
    model: router/gpt-4.1
channels:
  telegram:
    token: "123456:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
    api_url: http://127.0.0.1:8081
    owners: [9007199254740993, -1001234567890123]
    allow_from: ["*"]
    role: owner
    pace: false
hooks:
  sign:
    event: reply_payload_sending
    command: ./sign.sh "$USER"
limits:
  concurrent_turns: 20000
recovery:
  breaker_boots: 100000
