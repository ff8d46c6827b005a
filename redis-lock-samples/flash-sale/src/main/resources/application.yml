spring:
  application:
    name: flash-sale
server:
  address: 127.0.0.1
lock:
  strategy: token
  key-prefix: "flash-sale:lock:"
  lease: 3s
management:
  endpoints:
    web:
      exposure:
        include: redislocks,metrics
