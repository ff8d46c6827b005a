<!-- Each of 200 clients logs each recovery, which would bury the tables. -->
<configuration>
  <appender name="file" class="ch.qos.logback.core.FileAppender">
    <file>${results}/recovery.log</file>
    <append>false</append>
    <encoder><pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %logger{0}: %msg%n</pattern></encoder>
  </appender>
  <logger name="io.github.redislock" level="INFO"/>
  <root level="WARN"><appender-ref ref="file"/></root>
</configuration>
