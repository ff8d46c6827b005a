spring:
  application:
    name: order-service
  jpa:
    open-in-view: true
server:
  address: 127.0.0.1
lock:
  strategy: token
  key-prefix: "order-service:"
  max-wait: 10s
